// Files for a browser on another machine, which cannot read them from ours.

/**
 * @this {HTMLInputElement}
 * @param {{name: string, type: string, base64: string}[]} files
 */
function takeFiles(files) {
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, { type }));
  }
  this.files = transfer.files;
  this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.dispatchEvent(new Event("change", { bubbles: true }));
}
