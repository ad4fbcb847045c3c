// What the explorer's page-side scripts report. `src/survey.rs` has the same in Rust.

interface Target extends Query {
  within?: Target;
  nth?: number;
}

type Region = "nav" | "content" | "table" | "other";

/** A part of a page whose content leaves it as time passes. */
type Feed = "recent" | "dated";

/** The row or card that holds a link. */
interface LinkItem {
  id: string;
  place: string;
  words: string;
  beginsWithLink: boolean;
  hasMore: boolean;
}

/** What a page does when one of its links is clicked. */
type Click = "follows" | "routes" | "handled" | "submits" | "asks";

interface Fact {
  kind: "heading" | "column" | "rows" | "items" | "fetched" | "field" | "button" | "tab" | "text" | "nav" | "dialog";
  /** What it says. Rust decides how much of that is stable. */
  words: string;
  target: Target;
  min?: number;
  /** Tells the tables and forms of one page apart. */
  group?: number;
  inDialog: boolean;
  inEmptyState: boolean;
  /** Whether it is covered, cut off or illegible, so that an assertion about it would fail. */
  obstructed: boolean;
  listsRecords?: boolean;
  inListSection: boolean;
  feed: Feed | null;
}

/** The page's main list of records. */
interface Listing {
  rows: Target;
  count: number;
  text: string;
}

type ControlKind = "menu" | "hover" | "tab" | "expand" | "pager" | "search" | "button" | "submit";

/** What an audit can take out of a document. */
type Part = "rows" | "form" | "everything" | "column" | "caption";

/** Where in an outline an element stands. */
interface Place {
  depth: number;
  /** In a dialog or a passing message. */
  urgent: boolean;
  /** In a list of records, and there among the later ones. */
  listed: boolean;
  late: boolean;
  /** Its text is on an earlier line. */
  mute: boolean;
}

/** `src/outline.rs` has the same in Rust. */
interface OutlineLine extends Omit<Place, "mute"> {
  role: string;
  name: string;
  notes: string[];
  value: string;
  href: string;
  handle: number | null;
}

/** What a control does to a record. `src/lifecycle/view.rs` has the same in Rust. */
type Purpose = "new" | "link" | "view" | "edit" | "more" | "tick" | "delete" | "deleteTicked" | "agree";

type FieldKind =
  "text" | "long" | "choice" | "toggle" | "radio" | "calendar" | "chooser" | "file" | "password" | "other";

/** `src/lists/controls.rs` has the same in Rust. */
type ListControlKind = "text" | "choice" | "button" | "link" | "sorter";

/** An element, and how a test can name it. `recorder/gesture.rs` has the same in Rust. */
interface NamedElement {
  /** The same for the same element of the same document. */
  id: string;
  words: string;
  targets: Target[];
  /** Whether another document of the tab may have a match too. */
  hasFrames: boolean;
}

/** One thing that a person has done. */
interface Gesture {
  kind: string;
  element?: NamedElement;
  to?: NamedElement;
  value?: string;
  how?: string;
  checked?: boolean | null;
  isField?: boolean;
  isPassword?: boolean;
  /** How many more characters of free text the field takes. */
  room?: number;
}

/** The left button, while it is down. */
interface Press {
  control: Element;
  named: NamedElement;
  x: number;
  y: number;
  /** Of a checkbox or a switch that a script draws. */
  wasChecked: boolean | null;
  /** Where each visible element was in the document. */
  places: { element: Element; box: DOMRect }[];
}

declare function reportToAgentE2e(json: string): void;
