// One small program, written once for each framework. Its scripted model pays, and repeats what it is told.
import type { Signoff } from "signoff";
import { z } from "zod";

export const parameters = z.object({ amount: z.number(), to: z.string().overwrite((name) => `@${name}`) });

export interface Setup {
  /** Without it, the framework's own approval is all there is. */
  signoff: Signoff | undefined;
  conversation: string;
  /** The model's arguments, as text. */
  args?: string;
  pay: (input: z.output<typeof parameters>, idempotencyKey?: string) => unknown;
}

export interface Turn {
  /** The saved run, if it has paused. */
  saved?: string;
  /** What the model was told of its call, if the run has ended. */
  told?: string;
}

export interface Shop {
  start(): Promise<Turn>;
  /** Resumes with signoff's decisions or, with `approve`, with the framework's own yes. */
  resume(saved: string, approve?: boolean): Promise<Turn>;
}

export const question = "Please pay Bob.";
export const defaultArgs = '{"amount": 100, "to": "bob"}';
