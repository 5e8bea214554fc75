export const SOURCE_DEFAULTS = {
  curioSchema: "curio",
  taskNames: ["PSProve", "PoRep", "UpdateProve"],
  staleSeconds: 300,
};
