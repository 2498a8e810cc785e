// A card in the corner for each request that waits for a job. web/errands.py gives the progress.
(() => {
  // The server holds each request for a moment itself, unless it has no progress to tell.
  const PAUSE_MS = 100;
  const LONG_PAUSE_MS = 500;

  const element = (tag, props, ...children) => {
    const made = Object.assign(document.createElement(tag), props);
    made.append(...children);
    return made;
  };
  const button = (textContent, onclick) => element("button", { type: "button", textContent, onclick });
  const tray = element("div", { className: "errands", role: "status" });
  document.body.append(tray);
  // A dialog would take a click here for one that shuts it.
  tray.addEventListener("mousedown", (event) => event.stopPropagation());

  window.Errand = class {
    // Without a heading, the card has the job's title.
    constructor(heading) {
      this.heading = heading;
    }

    open() {
      if (this.card) return;
      this.title = element("strong", { textContent: this.heading ?? "" });
      this.cancel = Object.assign(button("Cancel"), { hidden: true });
      this.bar = element("progress", { ariaLabel: "Progress" });
      this.words = element("span", { className: "muted" });
      this.card = element("div", { className: "errand" }, this.title, this.cancel, this.bar, this.words);
      tray.append(this.card);
    }

    // Resolves when it is time to ask again: to the address to ask at, if that is a new one.
    async follow(response) {
      const told = await response.json().catch(() => null);
      if (told) this.show(told);
      await pause(told ? PAUSE_MS : LONG_PAUSE_MS);
      return told?.address;
    }

    show({ job, title, stage, fraction }) {
      this.open();
      say(this.title, this.heading ?? title);
      say(this.words, this.heading ? `${title}. ${stage}` : stage);
      if (fraction) this.bar.value = fraction;
      else this.bar.removeAttribute("value");
      this.cancel.hidden = false;
      this.cancel.onclick = () => fetch(`jobs/${job}/cancel`, { method: "POST" }).catch(() => {});
    }

    conclude(heading, words, save) {
      const ending = (act) => () => (this.close(), act?.());
      say(this.title, heading);
      say(this.words, words);
      this.cancel.replaceWith(button("Dismiss", ending()));
      this.bar.remove();
      if (save) this.card.append(button("Save", ending(save)));
    }

    answered(response) {
      this.close();
      return response;
    }

    close() {
      this.card?.remove();
    }
  };

  // A screen reader would read out the same words again.
  function say(place, words) {
    if (place.textContent !== words) place.textContent = words;
  }
})();
