// The test adds recorded.ts, with a call of `sent` for each request that the stand-in got.
import type { KnownBlock, ModalView } from "@slack/types";
import type * as api from "@slack/web-api";

// Slack's own arguments also take any object with a type as a block.
type Blocks = { blocks: KnownBlock[] };
type Strict<Args> = Args extends { blocks: unknown } ? Omit<Args, "blocks"> & Blocks : never;

interface Methods {
  "apps.connections.open": api.AppsConnectionsOpenArguments;
  "apps.manifest.create": api.AppsManifestCreateArguments;
  "auth.test": api.AuthTestArguments;
  "chat.postEphemeral": Strict<api.ChatPostEphemeralArguments>;
  "chat.postMessage": Strict<api.ChatPostMessageArguments>;
  "chat.update": Strict<api.ChatUpdateArguments>;
  "conversations.info": api.ConversationsInfoArguments;
  "users.info": api.UsersInfoArguments;
  "views.open": { trigger_id: string; view: Strict<ModalView> };
}

export declare function sent<M extends keyof Methods>(method: M, args: Methods[M]): void;

// The check must be able to fail.
sent("chat.postMessage", { channel: "C", blocks: [{ type: "divider" }] });
// @ts-expect-error
sent("chat.postMessage", { channel: "C", blocks: [{ type: "rich_txt", elements: [] }] });
// @ts-expect-error
sent("chat.postMessage", { channel: "C", blocks: [{ type: "divider", colour: "red" }] });
// @ts-expect-error
sent("chat.postMessage", { channel: "C", blocks: [], unfurl: false });
