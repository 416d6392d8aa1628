// What the server sends. The Rust files beside this folder say what each field means.

type TraceKind = "info" | "attraction" | "danger";
type Kind = TraceKind | "claim" | "footprint" | "conflict" | "change";
type Sort = "file" | "folder" | "absent" | "topic" | "group" | "rest";

interface Heat {
  traces: number[];
  strength: number[];
  claims: number;
  footprints: number;
  contested: number;
  conflicts: number;
  changed: number;
  shared: number;
  branches: number[];
  claimants: number[];
  editors: number[];
  purpose: string;
  lead: { kind: TraceKind; strength: number; text: string } | null;
}

interface Tile {
  path: string;
  name: string;
  sort: Sort;
  weight: number;
  files: number;
  own?: Heat;
  all?: Heat;
  holds: boolean;
  children?: Tile[];
}

interface Agent {
  id: string;
  name: string;
  title: string;
  intent: string;
  label: string;
  branch: string;
  seen_at: number;
  active: boolean;
  claims: number;
  edits: number;
  at: string;
}

interface CardBase {
  seq: number;
  path: string;
  place: string;
  text: string;
  author: string;
  branch: string;
  at: number;
}

interface TraceCard extends CardBase {
  kind: TraceKind;
  id: string;
  short_id: string;
  strength: number;
  intensity: number;
  decay_hours: number;
  fades_at: number;
  created_at: number;
  confirmed: boolean;
  pinned: boolean;
  tags: string[];
  metadata: string;
  drift: "changed" | "gone" | "unlanded" | null;
  if_confirmed: number;
  moved_to: string | null;
  lines: [from: number, to: number] | null;
  code: Pane | null;
}

interface ClaimCard extends CardBase {
  kind: "claim";
  agent: number;
  expires_at: number;
}

interface FootprintCard extends CardBase {
  kind: "footprint";
  agent: number;
  active: boolean;
}

type Card = TraceCard | ClaimCard | FootprintCard;

type BranchState = "ready" | "stacked" | "conflicts" | "breaks" | "uncommitted" | "landed";

interface Branch {
  name: string;
  state: BranchState | null;
  is_remote: boolean;
  machine: string | null;
  worktree: string | null;
  has_agent: boolean;
  intent: string | null;
  is_committed: boolean;
  changed_at: number;
  behind: number;
  file_count: number;
  reason: string | null;
  is_fresh: boolean;
  merge_notes: number;
  next: string | null;
  rivals: string[];
}

interface Branches {
  is_in_git: boolean;
  default_branch: string | null;
  rows: Branch[];
  conflict_count: number;
  faded: number;
  omissions: string[];
  ages: [own: number | null, remote: number | null];
}

interface Finding {
  id: string;
  between: string[];
  path: string;
  kind: string;
  line: number | null;
  function: string | null;
  text: string;
  is_fault: boolean;
  is_quiet: boolean;
}

interface MergeNote {
  by: string;
  about: string;
  text: string;
}

interface Told {
  at: number;
  agent: string;
  branch: string;
  answer: "refused" | "told" | "unchecked";
  text: string;
}

interface Details {
  name: string;
  findings: Finding[];
  opened: { key: string; places: Side[][]; more: number; dropped: string[] } | null;
  merge_notes: MergeNote[];
  files: string[];
  file_count: number;
  told: Told[];
  omissions: string[];
  /** The page adds the finding that it asked for. */
  asked?: string;
}

interface Code {
  holds: "text";
  first: number;
  lines: [text: string, isMarked: boolean][];
  more: number;
}

type Pane = Code | { holds: "nothing" | "bytes" };

type Side = [path: string, pane: Pane];

interface Selected {
  path: string;
  sort: Sort | null;
  marks: Card[];
  conflicts: Finding[];
  branches: number[];
  more: number;
  hidden: number;
  is_file: boolean;
}

interface Briefing {
  text: string;
  tokens: number;
}

interface View {
  pulse: string;
  now: number;
  project: string;
  branch: string;
  store: string;
  user: string;
  faintest: number;
  branches: Branches;
  listed: number[];
  conflicts: Finding[];
  told: Told[];
  files: string[];
  resolved: TraceCard[];
  empty: boolean;
  trail: [name: string, path: string][];
  tiles: Tile;
  counts: Partial<Record<Kind, number>>;
  dangers: TraceCard[];
  contested: FootprintCard[][];
  recent: Card[];
  agents: Agent[];
  authors: string[];
  tags: string[];
  selection: Selected | null;
  problem: string | null;
}

// The page's own.

/** The part of the view that is kept in the URL. Empty text means "not set". */
type Place = Record<
  "view" | "branch" | "finding" | "in" | "skip" | "at" | "kind" | "agent" | "tag" | "q",
  string
>;

/** It is empty until the server has answered. */
interface Answer<T> {
  value?: T;
  problem?: string;
}

type Step = "pushState" | "replaceState";

interface Box {
  x: number;
  y: number;
  w: number;
  h: number;
}

/** A tile and where it is drawn. An open one is a frame around its children. */
interface Laid extends Box {
  key: string;
  tile: Tile;
  parent: Laid | null;
  depth: number;
  open: boolean;
}
