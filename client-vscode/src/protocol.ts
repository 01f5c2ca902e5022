/** The `techlead/*` notifications, as docs/protocol.md defines them. */

export interface Hunk {
  /** Its first line in the old text, from 1, and how many lines it replaces. */
  line: number;
  oldLines: number;
  diff: string;
}

export interface ProposedFile {
  uri: string;
  name: string;
  created: boolean;
  deleted: boolean;
  before: string;
  after: string;
  encoding: string;
  hunks: Hunk[];
}

export interface Explanation {
  uri: string;
  /** The finding's last line, from 0. */
  line: number;
  title: string;
  markdown: string;
}

export interface Check {
  name: string;
  status: "passed" | "warned" | "failed" | "skipped";
  detail: string;
}

export interface Finding {
  rule: string;
  severity: "error" | "warning";
  uri: string;
  /** The line number, from 1, in the proposed text if there is one. */
  line: number;
  /** Where it starts and ends on that line, from 0, if that is known. */
  character?: number;
  endCharacter?: number;
  message: string;
}

/** A row of the behavior diff. */
export interface Difference {
  call: string;
  /** Empty for code that is new. */
  before: string;
  after: string;
  uri: string;
  line: number;
  intended: boolean | null;
  label: string;
  needsALook: boolean;
}

export interface Idea {
  label: string;
  origin: "idea" | "repair" | "resolution";
  votes: number;
  status: Proposal["status"];
  reason: string;
  code: string;
  added: string;
  checks: Check[];
  flaws: string[];
  on_split: string;
}

/** The passing ideas that give the same result on the call that splits them. */
export interface Side {
  result: string;
  ideas: string[];
  votes: number;
  /** The idea to choose if the user picks this result. */
  best: string;
}

export interface Refinement {
  stage: "ideas" | "critique" | "resolution" | "done";
  expected_calls: number;
  ideas: Idea[];
  winner: string | null;
  chosen: string | null;
  why: string;
  split: string;
  sides: Side[];
  /** A warning, unless most attempts do as the chosen idea does. */
  dissent: string;
  notes: string[];
}

export interface Proposal {
  run: string;
  title: string;
  uri: string;
  status: "ok" | "unchanged" | "refused" | "error" | "cancelled" | "running";
  reason: string;
  /** The reason, in short. */
  summary: string;
  /** Whether it failed because the key was refused or missing. */
  needsKey: boolean;
  /** What is wrong with the set-up that the checks ran in, with the remedy. */
  caveat: string;
  /** How much of the change a passing test or a comparison ran. */
  evidence: "full" | "partial" | "none";
  applied: boolean;
  conflict: boolean;
  /** Whether the code has changed since the checks. */
  outdated: boolean;
  /** Whether an earlier server made it. */
  restored: boolean;
  revisable: boolean;
  /** Whether the change is the user's own, and so already in their files. */
  inPlace: boolean;
  counterexample: { text: string; keepable: boolean } | null;
  differences: Difference[];
  /** A sentence on the inputs that gave no row, and one on the first row that needs a look. */
  sameOn: string;
  alert: string;
  /** The `techlead trust` command that would give the checks what the sandbox hid from them. */
  grant: { command: string; label: string } | null;
  refinement: Refinement | null;
  attempts: number;
  reply: string;
  /** What the model says of its change. No check vouches for it. */
  explanation: string;
  files: ProposedFile[];
  checks: Check[];
  findings: Finding[];
  usage: { calls: number; prompt_tokens: number; completion_tokens: number };
}

export interface Step {
  rationale: string;
  tool: string | null;
  arguments: string;
  result: string;
  status: "planned" | "running" | "done" | "failed" | "skipped";
}

export interface SnippetTarget {
  uri: string;
  path: string;
  line: number;
  /** The definition that the snippet replaces: all of it if `whole`, or else some statements. */
  symbol: string;
  whole: boolean;
}

export interface Snippet {
  /** Its text in pieces, each with its kind of token. */
  pieces: [kind: string, text: string][];
  target: SnippetTarget | null;
}

export interface Turn {
  conversation: string;
  question: string;
  mode: "guarded" | "free" | "edit";
  answer: string;
  steps: Step[];
  citations: { path: string; line: number; uri: string }[];
  snippets: Snippet[];
  notes: string[];
  /** Whether it is an accepted change that the files no longer hold. */
  undone: boolean;
}

export interface Answer extends Turn {
  run: string;
  status: Proposal["status"];
  reason: string;
  needsKey: boolean;
  checks: Check[];
  usage: Proposal["usage"];
  refinement: Refinement | null;
}

export interface Conversations {
  run: string;
  conversations: { id: string; title: string; updated: string; turns: number }[];
  conversation: string | null;
  turns: Turn[];
}

export interface Objective {
  id: number;
  text: string;
  until: string;
  ending: string | null;
  reason: string;
}

export interface Task {
  id: number;
  objective: number;
  title: string;
  status: "open" | "running" | "done" | "unverified" | "failed" | "rejected";
  pinned: boolean;
  after: number[];
  reason: string;
  checks: Check[];
  usage: Proposal["usage"];
  files: string[];
  accepted: boolean;
  undoable: boolean;
}

export interface MapPoint {
  key: string;
  label: string;
  kind: Task["status"] | "source";
  x: number;
  y: number;
  recalled: string[];
}

export interface TaskList {
  run: string;
  uri: string;
  objectives: Objective[];
  tasks: Task[];
  /** The command that has just finished. This field and those below are sent only then. */
  do?: string;
  reason?: string;
  text?: string;
  files?: { name: string; before: string; after: string }[];
  points?: MapPoint[];
}

export interface Models {
  run: string;
  status: Proposal["status"];
  reason: string;
  models: string[];
  needsKey: boolean;
}

/** A check of a run under way. It is no verdict, since the change may yet be replaced. */
export interface LiveCheck {
  name: string;
  status: Check["status"] | "running";
}

export interface Run {
  run: string;
  title: string;
  message: string;
  checks: LiveCheck[];
  listening?: true;
}

export interface Status {
  model: string;
  destination: string;
  hint: string | null;
  problem: string | null;
  runs: Run[];
}
