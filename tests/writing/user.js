// What the tests of the page do in the browser, and how they hand back what they saw.

const $ = (selector) => document.querySelector(selector);
const changed = () => new Promise((done) => addEventListener("hashchange", done, { once: true }));
const count = () =>
  Number(
    $("#members [role=status]")
      .textContent.replaceAll(",", "")
      .match(/of (\d+)/)?.[1] ?? 0,
  );
const noted = [];

function note(value) {
  noted.push(value);
  document.body.dataset.notes = JSON.stringify(noted);
}

async function click(target) {
  const done = changed();
  (typeof target === "string" ? $(target) : target).click();
  await done;
}

async function search(words) {
  $("#members input").value = words;
  $("#members input").dispatchEvent(new Event("input"));
  await changed();
}

while (!$("#members tbody, #methods tbody")) await new Promise((done) => setTimeout(done, 10));
