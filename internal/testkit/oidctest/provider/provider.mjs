// npm's oidc-provider, with a login page that asks only for a subject. It prints its issuer, then takes
// one JSON command a line and answers each with a line: see oidctest.go.
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const key = newKey();
const accounts = new Map();
const refreshTokens = [];
let fault = null;
let handle = (_, response) => response.writeHead(503).end();

const server = createServer((request, response) => handle(request, response)).listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const answer = (value) => process.stdout.write(JSON.stringify(value) + "\n");
answer(issuer);

function start(client) {
  const provider = new Provider(issuer, {
    clients: [{ ...client, grant_types: ["authorization_code", "refresh_token"] }],
    jwks: { keys: [key.export({ format: "jwk" })] },
    cookies: { keys: ["for tests"] },
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, 3600])),
    findAccount: (_, sub) => accounts.has(sub) ? { accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) } : undefined,
  });
  provider.use(async (context, next) => {
    await next();
    if (context.body?.refresh_token) refreshTokens.push(context.body.refresh_token);
    if (context.body?.id_token && fault) context.body.id_token = spoil(context.body.id_token);
  });
  provider.on("server_error", (_, error) => console.error(error));
  const callback = provider.callback();
  handle = (request, response) => request.url.startsWith("/interaction/") ? interact(provider, request, response) : callback(request, response);
}

function spoil(idToken) {
  const [header, payload] = idToken.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), ...fault.claims };
  const signed = header + "." + Buffer.from(JSON.stringify(claims)).toString("base64url");
  return signed + "." + sign("sha256", Buffer.from(signed), fault.other_key ? newKey() : key).toString("base64url");
}

async function interact(provider, request, response) {
  if (request.method == "GET") {
    response.writeHead(200, { "Content-Type": "text/html" });
    response.end(`<form method="post"><input id="subject" name="subject"><button id="login">Log in</button></form>`);
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URLSearchParams(await text(request)).get("subject");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  if (command.client) start(command.client);
  if (command.subject && command.claims) accounts.set(command.subject, command.claims);
  if (command.subject && !command.claims) accounts.delete(command.subject);
  if ("fault" in command) fault = command.fault;
  answer(refreshTokens);
}
process.exit();
