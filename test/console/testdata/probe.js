// Runs in every page of a test before the page's own scripts.

// Uncaught errors and breaches of the content policy fail the test.
window.faults = [];
for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"])
  addEventListener(kind, (e) => faults.push(e.message ?? e.reason ?? e.violatedDirective));

// Questions are recorded, and answered with yes unless the test sets declines.
window.questions = [];
window.confirm = (question) => questions.push(question) && !window.declines;

// The browser changes the address at once and tells the page later. Until then the old view is shown.
window.routing = 0;
navigation.addEventListener("navigate", (e) => e.hashChange && routing++);
addEventListener("hashchange", (e) => e.isTrusted && routing--);

// A page may move between the aim and the press. Such a click is kept from the page, so that it can be made again.
for (const kind of ["mousedown", "mouseup", "click"]) {
  addEventListener(kind, (e) => {
    if (kind === "mousedown" && e.detail === 1) window.missed = !window.aimed?.contains(e.target);
    if (!window.missed || e.detail === 0) return;
    e.preventDefault();
    e.stopImmediatePropagation();
  }, true);
}
