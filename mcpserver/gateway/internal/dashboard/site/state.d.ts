// The JSON of the Go package owner, as far as the page reads it.

export interface State {
  endpoint: string;
  lockdown: boolean;
  pairing: boolean;
  review: boolean;
  max_mode: string;
  clients: Client[];
  workspaces: Workspace[];
  approvals: Approval[];
  activity: Entry[];
  sessions?: Session[];
}

export interface Client {
  id: string;
  name: string;
  status: string;
  mode: string;
  limits: { concurrent_calls: number; calls_per_minute: number };
  connected: boolean;
  workspace?: string;
  requests: AccessRequest[];
}

export interface AccessRequest {
  code: string;
  redirect_uri: string;
}

export interface Workspace {
  id: string;
  name: string;
  root: string;
  visibility: string;
  clients: string[];
}

export interface Approval {
  id: string;
  client: string;
  client_name: string;
  workspace: string;
  request: string;
  target: string;
  arguments: { name: string; value: string; text?: boolean }[];
  expires: string;
}

export interface Entry {
  seq: number;
  time: string;
  kind: string;
  event: string;
  to?: string;
  client?: string;
  client_name?: string;
  outcome: string;
  duration_ms?: number;
  detail?: string;
  repeats?: number;
}

export interface Session {
  session: string;
  label: string | null;
  url: string | null;
  attached: boolean;
  paused: boolean;
  ended?: boolean;
  exit_code?: number;
  pause?: Pause;
  hits: Hit[];
}

export interface Pause {
  source?: string;
  call_stack: { function_name: string; file: string; line: number }[] | null;
  hidden_frames: number;
  locals: Record<string, string> | null;
  omitted_locals?: number;
  exception?: Exception;
}

export interface Exception {
  type: string;
  message: string;
  details?: string;
  uncaught: boolean;
}

export interface Hit {
  seq: number;
  count?: number;
  file: string;
  line: number;
  message: string;
  errors?: Record<string, string>;
}
