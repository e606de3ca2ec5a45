import assert from "node:assert/strict";
import { test } from "node:test";
import { DESKTOP, PHONE, assertBoardIsLedgers, assertUsable, setUp, shows } from "./harness.js";

const { ledger, visit } = await setUp((ledger) => ledger.serve("demo"));
const token = ledger.ready.moderatorToken;
const admin = (route) => ledger.call("GET", `/v1/admin/${route}`, { token });

async function signIn(options, typed = token) {
  const page = await visit("/review", options);
  await page.fill("#token", typed);
  await page.keyboard.press("Enter");
  return page;
}

async function openDesk(options) {
  const page = await signIn(options);
  await page.selectOption("#season", "all");
  await page.waitForSelector(".strips");
  return page;
}

async function leadersOnHome() {
  const home = await visit("/?season=all");
  const [names, scores] = await Promise.all(
    [".grow a", ".score"].map((cell) => home.locator(`#goop ${cell}`).allTextContents()),
  );
  return names.map((name, place) => ({ name, goop: Number(scores[place].replace(",", "")) }));
}

test("the desk opens only to a good token, and forgets it on signing out", async () => {
  const stranger = await signIn(PHONE, "not-a-token");
  await shows(stranger, "#refused", "token");
  assert.ok(await stranger.isHidden("#desk"));
  await assertUsable(stranger, "signing in");

  const page = await openDesk(DESKTOP);
  await page.reload();
  await page.click("#sign-out");
  assert.equal(await page.textContent("#sheet"), "");
  await page.reload();
  await page.waitForSelector("#sign-in");
});

test("a case shows its evidence in words and plots, and opens its replays", async () => {
  const { rows } = await admin("cases");
  const timed = rows.find(({ evidence }) => evidence[0]?.evidence.detector === "think_times");
  const { sentence, player, name, code } = timed.evidence[0].evidence;
  for (const options of [DESKTOP, PHONE]) {
    const page = await openDesk(options);
    assert.equal(await page.locator(".choice").count(), rows.length);
    await page.click(`[href="#cases/${timed.id}"]`);
    await shows(page, ".found", sentence.replaceAll(player, name));
    await page.waitForSelector(".strips .times", { state: "attached" });
    await assertUsable(page, "a case");
    await page.click(".strips button");
    await shows(page, "#inspected", code);
    await page.click("#last");
    await assertBoardIsLedgers(
      page,
      ledger,
      code,
      (await ledger.get(`/v1/replays/${code}`)).seal.seq,
    );
    await assertUsable(page, "a match under inspection");
    await page.keyboard.press("Escape");
    await page.click("[href='#leaders']");
    await page.waitForSelector(".hours");
    await assertUsable(page, "a dossier");
  }
});

test("a moderator's exclusion moves the leaderboard, and counting moves it back", async () => {
  const before = await leadersOnHome();
  const page = await openDesk(DESKTOP);
  await page.click("[href='#leaders']");
  await shows(page, "#details", `${before[0].name} has ${before[0].goop} goop`);
  await page.click(".ruling .exclude");
  assert.deepEqual((await admin("rulings")).rows, [], "a ruling needs a reason");
  await page.fill(".ruling textarea", "<i>engine</i> help");
  await page.click(".ruling .exclude");
  await shows(page, ".choice", `1. ${before[1].name}`);
  const after = await leadersOnHome();
  assert.equal(after[0].name, before[1].name);
  assert.ok(after.every(({ name }) => name !== before[0].name));

  await page.click("[href='#rulings']");
  await shows(page, ".deeds li", /demo: exclude.*<i>engine<\/i> help/);
  await assertUsable(page, "the rulings");
  await page.goto(
    `/review#leaders/${ledger.ready.links
      .find((link) => link.includes("/players/"))
      .split("/")
      .pop()}`,
  );
  await shows(page, "#details", `${before[0].name} has 0 goop`);
  await page.fill(".ruling textarea", "a mistake");
  await page.click(".ruling .count");
  await shows(page, ".choice", `1. ${before[0].name}`);
  assert.deepEqual((await leadersOnHome())[0], before[0]);
});

test("one match can be ruled on by its link, and a whole case closed", async () => {
  const [{ code }] = (await admin("matches?status=counted&limit=1")).rows;
  const page = await openDesk(DESKTOP);
  await page.fill("#find input", `${ledger.url}/r/${code}?from=1&to=2`);
  await page.keyboard.press("Enter");
  await page.fill("dialog textarea", "red had help");
  await page.selectOption("dialog .ruling select", "red");
  await page.click("dialog .exclude");
  await shows(page, "#toast", "Excluded 1 match");
  assert.deepEqual((await admin(`matches/${code}/audit`)).match.atFault, ["red"]);

  const [first, second] = (await admin("cases")).rows;
  await shows(page, "#details h2", first.id);
  await page.fill("#details textarea", "a school club");
  await page.click("#details .count");
  await shows(page, "#details h2", second.id);
  assert.equal((await admin(`matches/${first.id}/audit`)).status, "counted");
});
