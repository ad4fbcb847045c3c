// Types shared by the page-side scripts.

type TextMatch = string | { contains: string } | { regex: string };

/** A target without `within` and `nth`, which Rust applies because they can cross frames. */
interface Query {
  testId?: TextMatch;
  role?: string;
  name?: TextMatch;
  label?: TextMatch;
  placeholder?: TextMatch;
  text?: TextMatch;
  notText?: TextMatch;
  cell?: TextMatch;
  href?: string;
  css?: string;
}

/**
 * How visible an element must be to match. `visible`: a person sees it. `transparent`: it may also be transparent,
 * since a hover may show it. `any`: it may also be hidden.
 */
type Visibility = "visible" | "transparent" | "any";

/** What an element inherits from its ancestors that decides whether it can be seen. */
interface Appearance {
  gone: boolean;
  transparent: boolean;
  /** The ancestor of no size that cuts the element off. */
  clipper: Element | null;
}

interface Edges {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** What keeps a person from seeing an element that is drawn. */
interface Obstruction {
  kind: "covered" | "cutOff" | "illegible";
  /** The overlay, or the box that cuts it off. */
  by: Element | null;
}

/** Whether an element is meant to stay on its page. `Permanence` in Rust is the same. */
type Permanence = "notice" | "structure" | "unknown";

interface Needs {
  enabled: boolean;
  editable: boolean;
  amongFrames: boolean;
  /** A point beside the links in it, if there is one. */
  bare: boolean;
}

type Aim =
  { wait: string } | { x: number; y: number; width: number; height: number; hovered: boolean; mayChange?: boolean };

declare const domAccessibility: {
  computeAccessibleName(element: Element, options?: object): string;
};

/** What one click of a pick chooses. */
type PickClick = "option" | "day" | "row" | "confirm";

interface PickState {
  /** What was visible before the box was opened, and before the latest click. */
  before: WeakSet<Element>;
  seen: WeakSet<Element>;
  /** The list, calendar or dialog that the box has opened. It is known from the first click on. */
  popup: Element | null;
  clicks: PickClick[];
  /** What holds once the next click has been made. */
  next: { kind: PickClick; popup: Element | null; seen: WeakSet<Element>; isMultiple: boolean } | null;
  isMultiple: boolean;
  /** Whether a search has been typed. */
  typed?: boolean;
}

/** What the parts of one snapshot share. */
interface SnapshotWork {
  /** The document that owns the copies. */
  inert: Document;
  target: Element | null;
  /** The texts of the stylesheets that no earlier snapshot had. */
  styles: Record<string, string>;
  /** The handles of the visible frames. */
  frames: number[];
}

/** A text, or an element's name, attributes and children. */
type DomTree = string | [string, Record<string, string>, ...DomTree[]];
