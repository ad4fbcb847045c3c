// Dragging, scrolling, typing and uploading, as agent-e2e does them.

import type { Locator, Page } from "@playwright/test";

export class Gestures {
  constructor(private readonly page: Page) {}

  /** Ends a little past the middle, where a sortable list swaps two items. */
  async drag(source: Locator, zone: Locator) {
    const { mouse } = this.page;
    await source.hover();
    const from = await source.boundingBox();
    if (!from) throw new Error("the element to drag is gone");
    const [x, y] = [from.x + from.width / 2, from.y + from.height / 2];
    // Once a list is being sorted, a copy of an item or its new position could match instead.
    const known = (await zone.count()) ? await zone.elementHandle() : null;
    await mouse.down();
    await mouse.move(x + 12, y, { steps: 2 });
    await (known ?? zone).scrollIntoViewIfNeeded();
    const to = await (known ?? zone).boundingBox();
    if (!to) throw new Error("the place to drop is gone");
    const past = (start: number, edge: number, size: number) => edge + size / 2 + Math.max(-size / 4, Math.min(size / 4, edge + size / 2 - start));
    const [endX, endY] = [past(x, to.x, to.width), past(y, to.y, to.height)];
    await mouse.move(endX, endY, { steps: 8 });
    await this.page.waitForTimeout(120);
    await mouse.move(endX, endY);
    await mouse.up();
  }

  /** Aims beside the links in its target, on which a page leaves the right button to the browser. */
  async rightClick(target: Locator) {
    await target.scrollIntoViewIfNeeded();
    const position = await target.evaluate((element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      const isBare = (x: number) => !element.contains(document.elementFromPoint(left + x, top + height / 2)?.closest("a, button, label, input") ?? null);
      const x = [width * 0.5, width * 0.2, width * 0.8, width - 3, 3].find(isBare);
      return x === undefined ? undefined : { x, y: height / 2 };
    });
    await target.click({ button: "right", position });
  }

  scroll = (target: Locator) =>
    target.evaluate(async (element) => {
      const scrolls = element.scrollHeight > element.clientHeight + 1 && /auto|scroll|overlay/.test(getComputedStyle(element).overflowY);
      const isThePage = !scrolls && element.matches("html, body");
      const box = isThePage ? document.scrollingElement : scrolls ? element : null;
      if (!isThePage) element.scrollIntoView({ block: box ? "nearest" : "center", inline: "nearest", behavior: "instant" });
      box?.scrollBy({ top: Math.min(box.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    });

  /** Types after what the field holds, or at its caret if it has the focus. */
  async type(field: Locator, text: string) {
    await field.evaluate((element: HTMLElement) => {
      if (element.matches(":focus")) return;
      element.focus();
      getSelection()?.modify("move", "forward", "documentboundary");
    });
    for (const character of text) await (character < " " ? this.page.keyboard.insertText(character) : this.page.keyboard.type(character));
  }
}

/** A small file to upload: a picture or a PDF if its name says so, and otherwise a line of text. */
export async function sampleFile(page: Page, name: string) {
  const ending = name.toLowerCase().split(".").at(-1) ?? "";
  if (!["png", "jpg", "jpeg", "pdf"].includes(ending)) return { name, mimeType: "text/plain", buffer: Buffer.from("Made by agent-e2e\n") };
  const blank = await page.context().newPage();
  const type = ending === "png" ? "png" : "jpeg";
  const buffer = await (ending === "pdf" ? blank.pdf() : blank.screenshot({ type, clip: { x: 0, y: 0, width: 64, height: 64 } }));
  await blank.close();
  return { name, mimeType: ending === "pdf" ? "application/pdf" : `image/${type}`, buffer };
}
