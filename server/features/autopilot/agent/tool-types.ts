import type { z } from "zod";
import type { ScopeRule } from "../../../store";

/** A tool as both the built-in agent and MCP offer it. It throws what it refuses. */
interface Described<Schema extends z.ZodObject> {
  description: string;
  inputSchema: Schema;
  /** Without one, a token that is limited to some workloads is not offered it. */
  scoped?: ScopeRule;
}

export interface ReadTool<Schema extends z.ZodObject = z.ZodObject> extends Described<Schema> {
  read(input: z.output<Schema>): Promise<object>;
}

export interface OrderTool<Schema extends z.ZodObject = z.ZodObject> extends Described<Schema> {
  /** It takes a worker out of service. */
  removes: boolean;
  inWords(input: z.output<Schema>): string;
  /** Says what came of it. */
  order(input: z.output<Schema>): Promise<string>;
}

export const readTool = <Schema extends z.ZodObject>(tool: ReadTool<Schema>): ReadTool => tool;
export const orderTool = <Schema extends z.ZodObject>(tool: OrderTool<Schema>): OrderTool => tool;
