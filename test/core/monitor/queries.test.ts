import { expect, vi } from "vitest";
import { embeddedTest } from "../../support/database";
import { startFleet } from "../../support/fleet";

embeddedTest(
  "a pass over five pages takes no more statements than one over two, and stores every reading",
  async () => {
    const fleet = await startFleet();
    const statements = vi.spyOn(fleet.services.db.session.logger, "logQuery");
    async function statementsAt(size) {
      while (fleet.vast.rentals().length < size) fleet.vast.addRental();
      await fleet.monitor.tick();
      for (const { vastId } of (await fleet.status()).unmanaged) await fleet.api.mutate("instances.adopt", { vastId });
      await fleet.monitor.tick();
      await fleet.services.feed.stop();
      for (const { id } of fleet.vast.rentals()) fleet.vast.patch(id, { gpu_temp: size / 2 });
      statements.mockClear();
      await fleet.monitor.tick();
      const count = statements.mock.calls.length;
      const { instances } = await fleet.api.query("instances.list");
      expect(instances.map(({ gpuTemp }) => gpuTemp)).toEqual(Array(size).fill(size / 2));
      return count;
    }
    const few = await statementsAt(26);
    expect(await statementsAt(102)).toBe(few);
  },
);
