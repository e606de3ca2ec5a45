import assert from "node:assert/strict";
import { test } from "node:test";
import { assertBoardIsLedgers, assertUsable, setUp, shows } from "./harness.js";
import { auditReceipts, commit, logged, meet, takeTurn } from "./seats.js";

const { ledger, visit } = await setUp();

test("two browsers play a match to its end, and a third replays it", async () => {
  const table = await meet(visit, "<b>Mash</b>", "Zoë");
  const { code } = table;
  let state;
  do await takeTurn(ledger, table);
  while ((state = await ledger.get(`/v1/matches/${code}`)).state === "live");
  assert.equal(state.endReason, "captured");

  const { events } = await ledger.get(`/v1/replays/${code}`);
  for (const side of ["green", "red"]) {
    const page = table[side];
    await shows(page, "#ending", "It counts on the leaderboards");
    await shows(page, "#ending h2", side === state.winner ? "Glorious goop" : "Mashed");
    await shows(
      page,
      "#ending",
      `+${(await ledger.get(`/v1/players/${state.players[side]}`)).forever} goop`,
    );
    await assertBoardIsLedgers(page, ledger, code, state.seq);
    await assertUsable(page, `${side}'s ending`);
    assert.equal(await page.textContent("#seat-green .name"), "<b>Mash</b>");
    const [{ receipts }] = await auditReceipts(ledger, page, code);
    const own = events.filter(({ actor }) => actor === side);
    assert.deepEqual(
      receipts.map(({ seq, outcome }) => [seq, outcome]),
      own.map(({ seq }) => [seq, "honoured"]),
    );
  }

  const third = await visit(`/r/${code}`, { reducedMotion: "no-preference" });
  await shows(third, "#seal", /verified$/);
  await third.selectOption("#speed", "4");
  await third.locator("#banner").waitFor({ state: "visible" });
  await assertBoardIsLedgers(third, ledger, code, state.seq);
  assert.equal(await third.textContent("#banner b"), `${state.names[state.winner]} wins`);
});

test("a match survives a lost answer, a reload and a dead server", async () => {
  const table = await meet(visit, "Ada", "Bo");
  const { code, green, red } = table;

  // The action lands, its answer never comes, and the player reloads.
  const swallowed = Promise.any(
    [green, red].map(
      (page) =>
        new Promise((resolve) =>
          page.route("**/actions", (route) => route.fetch().then(resolve), { times: 1 }),
        ),
    ),
  );
  const { page: first } = await commit(ledger, table);
  await swallowed;
  await first.reload();
  await Promise.all([green, red].map((page) => page.unrouteAll({ behavior: "ignoreErrors" })));
  await shows(first, "#receipts", "(1)");
  const [{ receipts }] = await auditReceipts(ledger, first, code);
  assert.deepEqual(
    receipts.map(({ seq, outcome }) => [seq, outcome]),
    [[1, "honoured"]],
  );

  // The next action is committed while the server is down, and lands once it is back.
  const second = first === green ? red : green;
  const path = `/v1/matches/${code}`;
  const known = {
    [path]: await ledger.get(path),
    [`${path}/legal`]: await ledger.get(`${path}/legal`),
  };
  await shows(second, "#prompt", "Your turn");
  await ledger.kill();
  await commit({ get: (asked) => known[asked] }, table);
  await Promise.all([green, red].map((page) => page.waitForSelector("#offline")));
  await ledger.serve();
  for (const page of [green, red]) {
    await logged(page, 2);
    await page.waitForSelector("#offline", { state: "hidden" });
    await assertBoardIsLedgers(page, ledger, code, 2);
  }

  // One player's own network goes and comes back.
  await second.context().setOffline(true);
  await takeTurn(ledger, table);
  await second.context().setOffline(false);
  await takeTurn(ledger, table);
  assert.equal((await ledger.get(path)).seq, 4);
});
