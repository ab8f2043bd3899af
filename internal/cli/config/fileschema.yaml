# The JSON Schema of signoff.yaml. After an edit, run `go generate ./internal/cli/config`.
#
# It must pass what the loader takes, and it leaves to `signoff check` what depends on the machine
# or on another part of the file. A description is all the reference that its key has.
# errorMessage, patternErrorMessage and doNotSuggest are for editors; validators ignore them.
# Editors heed no doNotSuggest beside a $ref, and hold YAML's merge key, <<, to propertyNames.
$schema: http://json-schema.org/draft-07/schema#
title: signoff.yaml
description: >-
  The agents, tools, rules and budgets of the signoff command. Every top-level key is optional, but
  a file must define something. Relative paths start at the file's folder, after symbolic links to
  the file are followed. Where a key takes ${VAR}, that is the value of an environment variable, as
  is ${env:VAR}; ${VAR:-default} has a default for a variable that is unset or empty, and ${$}{ is a
  plain ${. Between [] or {}, put these in quotes. `signoff check` also finds what this schema
  cannot, such as a name that matches nothing, a missing program or a wrong condition.
type: object
additionalProperties: false
properties:
  app:
    $ref: "#/definitions/word"
    description: >-
      The name that the file's runs, spending, keys and tokens are kept under. Leave it as it is
      when the file moves, and change it in a copy that is another project. The default is the
      file's absolute path. A PostgreSQL ledger requires it.
  lease:
    $ref: "#/definitions/duration"
    description: How long a process may be silent before another takes its run over. The default is 15s.
    default: 15s
  agents:
    description: The agents, by name. With more than one, `signoff run` needs --agent.
    type: [object, "null"]
    propertyNames: {pattern: '\S'}
    additionalProperties: {$ref: "#/definitions/agent"}
  tools:
    description: >-
      The tools, by name. A name has up to 64 ASCII letters, digits, _ or -, and starts with a
      letter or _.
    type: [object, "null"]
    propertyNames:
      pattern: "^([a-zA-Z_][a-zA-Z0-9_-]{0,63}|<<)$"
      patternErrorMessage: Use up to 64 of a-z, A-Z, 0-9, _ and -, starting with a letter or _.
    additionalProperties: {$ref: "#/definitions/tool"}
  mcp:
    description: >-
      MCP servers, by name. A server's tools are named SERVER__TOOL. A name such as "Shop Admin" or
      acme/fs becomes Shop-Admin or acme-fs, and is shortened past 32 characters.
    type: [object, "null"]
    patternProperties:
      ^(mcpServers|servers)$:
        description: A block that was pasted from an MCP client's file, or a server of this name.
        anyOf: [{$ref: "#/definitions/servers"}, {$ref: "#/definitions/server"}]
      ^inputs$:
        description: VS Code's list of prompts, which is ignored, or a server of this name.
        anyOf: [{type: array}, {$ref: "#/definitions/server"}]
    additionalProperties: {$ref: "#/definitions/server"}
  mcpServers:
    $ref: "#/definitions/servers"
    description: >-
      MCP servers as Claude Desktop, Claude Code or Cursor writes them. They are read as under mcp,
      but start in ${workspaceFolder}, and a $VAR with no braces is a mistake. Every tool asks until
      you add approval.
  servers:
    $ref: "#/definitions/servers"
    description: MCP servers as VS Code writes them. It is the same as mcpServers.
  rules:
    description: >-
      Rules that allow, ask about or deny calls. Their order does not matter. Of those that match,
      deny beats all, and ask and confirm beat allow; a call that matches both of those needs both.
      If none matches, the tool's own approval holds.
    type: [array, "null"]
    items: {$ref: "#/definitions/rule"}
  budgets:
    description: Limits on what tools and models may cost.
    type: [array, "null"]
    items: {$ref: "#/definitions/budget"}
  model_prices:
    description: >-
      Prices by model, spelt as under an agent's model, so azure:gpt-5 does not get the price of
      openai:gpt-5. A priced model's turns count in budgets and in `signoff spend`. A price for a
      model that no agent has is a mistake while an agent's model has none. A running worker takes
      a new price when it is restarted.
    type: [object, "null"]
    additionalProperties: {$ref: "#/definitions/modelPrice"}
  notify:
    description: >-
      Channels that tell people when a call needs them. Each item has one of slack, email and
      webhook. `serve`, `worker` and `gateway` send the notices, and `signoff notify test` tries
      each channel.
    type: [array, "null"]
    items: {$ref: "#/definitions/channel"}
  signin:
    $ref: "#/definitions/signin"
    description: >-
      Company sign-in, through oidc or proxy, and who gets which role. A change takes a restart.
      Without it, people sign in with tokens alone.
  hook:
    description: >-
      Write `hook: {}` to take the calls of coding agents, through `signoff hook`. It has no
      settings: rules say what may run. No agent may then be named hook, and no remote tool as one
      of theirs is. It is off by default.
    type: [object, "null"]
    additionalProperties: false
    examples: [{}]
  $schema: &clientSetting
    description: A setting in an MCP client's own file. It is ignored, and allowed only beside servers.
    doNotSuggest: true
  inputs: *clientSetting
  globalShortcut: *clientSetting
  preferences: *clientSetting
dependencies:
  $schema: &besideServers {anyOf: [{required: [mcp]}, {required: [mcpServers]}, {required: [servers]}]}
  inputs: *besideServers
  globalShortcut: *besideServers
  preferences: *besideServers

definitions:
  # Values.

  word: &word
    type: string
    pattern: '\S'
    patternErrorMessage: Give it a value, or remove it.
  scalar: &scalar
    type: [string, number, boolean]
  count:
    type: integer
    minimum: 1
    maximum: 2147483647
  duration:
    type: string
    pattern: '^\+?([0-9.]+d)?([0-9.]+(ns|us|µs|μs|ms|s|m|h))*$'
    patternErrorMessage: Write a duration with its unit, like 500ms, 30s, 1h30m or 7d.
    not: {pattern: "^[^1-9]*$"}
  amount:
    type: [number, string]
    minimum: 0
    maximum: 10000000000
    pattern: '^[0-9.]+([eE][-+]?[0-9]+)?$'
    patternErrorMessage: Write an amount such as 12.50, with no currency.
  price:
    type: [number, string]
    minimum: 0
    maximum: 10000000000
    pattern: '\S'
  address: &address
    type: string
    pattern: '^\s*[hH][tT][tT][pP][sS]?://.|\$\{'
    patternErrorMessage: Write an http or https URL, or a ${VAR} that holds one.
  variableName:
    type: string
    pattern: "^[A-Za-z_][A-Za-z0-9_]*$"
    patternErrorMessage: Name an environment variable, like MY_KEY, with no $.
  headerName:
    type: string
    pattern: "^[A-Za-z][A-Za-z0-9_-]*$"
    patternErrorMessage: Name a header, like X-Forwarded-Email.
  approval:
    enum: [always, never]
  # The loader takes an item as it is written, so the 1 of [sleep, 1] is text.
  list:
    type: [array, "null"]
    items: &item {type: [string, number, boolean, "null"]}
  filledList:
    type: array
    minItems: 1
    items: *item
  names:
    type: array
    minItems: 1
    uniqueItems: true
    items: {<<: *item, pattern: '\S'}
  oneOrMore:
    type: [string, array]
    pattern: '\S'
    minItems: 1
    items: *item
  serverToolNames:
    type: array
    minItems: 1
    items:
      <<: *item
      pattern: '^[^*]*$'
      patternErrorMessage: List whole names, not globs.
  members:
    type: [string, array]
    <<: &member
      pattern: "@|^(group|domain):."
      patternErrorMessage: Write it like "group:finance", "domain:example.com" or ann@example.com.
    minItems: 1
    uniqueItems: true
    items: {type: string, <<: *member}
  env:
    type: [object, "null"]
    propertyNames:
      pattern: "^([A-Za-z_][A-Za-z0-9_]*|<<)$"
      patternErrorMessage: Name an environment variable, like MY_KEY.
    additionalProperties: {$ref: "#/definitions/scalar"}
  # The loader checks the rest, in whichever draft it is.
  objectSchema:
    type: object
    properties:
      type: {const: object, description: "It can only be object, which is implied."}
      properties: {type: object, description: "The fields by name, each with its own schema, such as {type: integer}."}
      required: {type: array, description: The names of the fields that must be given.}
  # Clients write args, env and headers so where they do not apply.
  empty:
    enum: [[], {}]

  agent:
    description: An agent, which is a model with instructions and tools.
    type: object
    required: [model]
    additionalProperties: false
    properties:
      model:
        description: |-
          The model, as PROVIDER:NAME. The name may hold colons. Required.

          openai: uses the Responses API and openai-chat: Chat Completions, at OPENAI_BASE_URL or else OpenAI, with OPENAI_API_KEY.

          anthropic: is at ANTHROPIC_BASE_URL or else Anthropic, with ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN.

          gemini: is at GOOGLE_GEMINI_BASE_URL or else Google, with GOOGLE_API_KEY or GEMINI_API_KEY.

          ollama: is at http://localhost:11434/v1, with no key.

          azure: and azure-chat: take a deployment's name, and need base_url or AZURE_OPENAI_ENDPOINT, and AZURE_OPENAI_API_KEY or a token.

          vertex: is for Gemini and Claude, and needs project and a token.

          bedrock: is for Claude and the Responses API, and bedrock-chat: for Chat Completions. They need region, and AWS_BEARER_TOKEN_BEDROCK or a token.

          test needs no key: it calls each tool once with made-up arguments, then reports the results. test:a,b calls only the tools a and b.
        type: string
        pattern: '^(test(:|$)|(openai|openai-chat|anthropic|gemini|ollama|azure|azure-chat|vertex|bedrock|bedrock-chat):\S)'
        patternErrorMessage: Write test, or a provider and a name, like openai:gpt-5 or ollama:gpt-oss:20b.
        examples: [test, "openai:gpt-5", "anthropic:claude-sonnet-4-6", "gemini:gemini-2.5-flash", "ollama:gpt-oss:20b"]
      base_url:
        $ref: "#/definitions/address"
        description: >-
          The root of the model's API. It takes ${VAR}. With it, only a key or a token that the
          agent names is sent, and none is required. For Azure, an address with no path gets
          /openai/v1. The default is the provider's.
      api_key_env:
        $ref: "#/definitions/variableName"
        description: >-
          The name of the variable that holds the key, in place of the provider's usual one. Give at
          most one of api_key_env, token_env and token_command.
      token_env:
        $ref: "#/definitions/variableName"
        description: The name of the variable that holds a bearer token, as for Azure, Vertex AI or Bedrock.
      token_command:
        $ref: "#/definitions/filledList"
        description: >-
          A program that prints a bearer token, with its arguments, such as [gcloud, auth,
          print-access-token]. It is run again when the token is a minute old.
      project:
        $ref: "#/definitions/word"
        description: The id of the Google Cloud project. It is only for Vertex AI, which requires it.
      region:
        $ref: "#/definitions/word"
        description: The cloud's region. Bedrock requires it, and for Vertex AI the default is global. No other provider takes it.
      prompt_cache:
        description: False turns off Anthropic's prompt caching, which is on by default. It is only for Claude.
        type: boolean
        default: true
      instructions:
        description: The system prompt. There is none by default.
        type: string
      tools:
        $ref: "#/definitions/list"
        description: >-
          The tools that the agent may call, as names or as globs in quotes. Each must match a tool.
          "fs__*" is all those of the MCP server fs. A hosted server is matched only whole, or by
          whole names. There are none by default.
      handoffs:
        description: >-
          Other agents that it may pass the conversation to, each as a name or as {agent: NAME,
          approval: always}. There are none by default.
        type: [array, "null"]
        items:
          type: [string, object]
          pattern: '\S'
          required: [agent]
          additionalProperties: false
          properties:
            agent: {$ref: "#/definitions/word", description: The name of another agent of this file. Required.}
            approval: {$ref: "#/definitions/approval", description: Whether the handoff waits for approval. The default is never., default: never}
      max_turns:
        $ref: "#/definitions/count"
        description: >-
          How many turns models may take in one run, inner agents included. A run that reaches it
          fails: raise it and resume to go on. The default is 20.
        default: 20
      max_calls:
        $ref: "#/definitions/count"
        description: >-
          How many calls one run may make, whatever becomes of them. A run that reaches it fails:
          raise it and resume to go on. There is no limit by default.
      max_tokens:
        $ref: "#/definitions/count"
        description: >-
          How many tokens one run may use, input and output together. It is checked before each
          turn, so the last may overshoot it. Raise it and resume to go on. There is no limit by
          default.
      max_history:
        description: >-
          About how many bytes of the conversation the model is sent, 1000 at least. Past that, it
          is shortened. By default all is sent, until the provider refuses it.
        type: integer
        minimum: 1000
        maximum: 2147483647
      max_parallel:
        $ref: "#/definitions/count"
        description: How many tools may run at once. With 1, they run in the model's order. The default is 16.
        default: 16
      settings:
        description: The model's settings. Each defaults to the provider's.
        type: [object, "null"]
        additionalProperties: false
        properties:
          temperature: {description: "How random the model's output is, from 0 to 2.", type: number, minimum: 0, maximum: 2}
          top_p: {description: "The share of probability that the model samples from, from 0 to 1.", type: number, minimum: 0, maximum: 1}
          max_output_tokens: {$ref: "#/definitions/count", description: How many tokens the model may write in one turn.}
          reasoning: {$ref: "#/definitions/word", description: "The effort that the model spends on reasoning, such as low.", examples: [low, medium, high]}
          extra: {description: "The provider's own fields, which are added to each request, such as {seed: 7}.", type: object}
      output:
        $ref: "#/definitions/objectSchema"
        description: >-
          A JSON Schema, written like a tool's parameters. The run's output is then an object that
          fits it. By default the output is text.
      rejection_message:
        description: What the model reads when a call is rejected without a message. The default says that the call did not run.
        type: string
      independent_calls:
        description: True lets a call that needs no approval run at once, even behind one that asks. The default is false.
        type: boolean
        default: false
      stream:
        description: False asks the model for whole turns. The default is true.
        type: boolean
        default: true
    allOf:
      - if: {required: [model], properties: {model: {pattern: "^vertex:"}}}
        then: {required: [project]}
      - if: {required: [model], properties: {model: {pattern: "^bedrock(-chat)?:"}}}
        then: {required: [region]}

  tool:
    description: A tool. It has one of command, builtin, agent, external and remote, and only the keys of that kind.
    type: object
    additionalProperties: false
    properties:
      command:
        $ref: "#/definitions/filledList"
        description: >-
          The program to run and its arguments, as a list such as [./refund.sh, --live]. The program
          must exist, on PATH or at a path. It reads the call's arguments as JSON on standard input,
          and prints the result. No shell reads the list, and ${VAR} is not expanded: for a
          variable, write [sh, -c, 'deploy "$REGION"'] with inherit_env.
      builtin:
        description: >-
          A ready-made tool. Those for files, and shell, require root. Those for Sume need
          SUME_API_KEY. sume.job_status, also spelt sume.status, only reads and never asks.
        enum: [files.read, files.list, files.delete, files.patch, shell, sume.start_video, sume.job_status, sume.status]
      agent:
        $ref: "#/definitions/word"
        description: The name of an agent of this file, which gets the call's input as its task and gives the result.
      external:
        description: True makes a tool whose result comes from a person or another system, through `signoff resolve`.
        const: true
      remote:
        description: True makes a tool that a caller proposes over HTTP, and runs itself. No agent can have it.
        const: true
      description:
        description: Tells the model what the tool does. The default is none, or the builtin's.
        type: string
      approval:
        $ref: "#/definitions/approval"
        description: >-
          Whether a call waits for approval, where no rule matches it. The default is always, but
          never for an external tool and for a shell in a sandbox.
      timeout:
        $ref: "#/definitions/duration"
        description: >-
          How long one attempt may take. Its processes are then killed, and its outcome is unknown.
          The default is 60s for a command and the shell, or else the builtin's. An agent, an
          external tool and a remote tool take none.
      expires:
        $ref: "#/definitions/duration"
        description: How long a call may wait for a decision, such as 7d. There is no bound by default.
      cost:
        $ref: "#/definitions/price"
        description: >-
          The price of a call, as an amount or in CEL, such as args.amount. The card shows it, rules
          can read it, budgets count it and the approval binds it. A call whose cost cannot be
          computed asks. An agent has no cost of its own. There is none by default.
      secret_args:
        $ref: "#/definitions/names"
        description: >-
          The arguments to mask wherever a call is shown, such as [password, card.number]. A path
          passes through lists, and * in it is any key. The ledger still holds them in clear.
      parameters:
        $ref: "#/definitions/objectSchema"
        description: >-
          A JSON Schema for the arguments of a command, an external tool or a remote tool. It may be
          in draft 4, 7 or 2020-12, with OpenAPI's nullable, and patterns as in JavaScript. A
          constraint that cannot be checked is a mistake, and so is a misspelt keyword. An argument
          with `writeOnly: true` is secret. The default takes any object.
      env:
        $ref: "#/definitions/env"
        description: &aboutEnv >-
          Variables to set for the program. A value takes ${VAR}, but not signoff's own SIGNOFF_TOKEN
          or SIGNOFF_DB. Beside these and inherit_env, it gets only a small base, such as PATH and
          HOME. An approval binds the values, but for those named under secrets.
      inherit_env: &inheritEnv
        $ref: "#/definitions/names"
        description: >-
          Names or globs of variables to pass on to the program, such as [KUBECONFIG, "AWS_*"].
          signoff's own token, database and model keys are never passed on. An approval binds the
          values, but for those named under secrets.
      secrets:
        $ref: "#/definitions/names"
        description: >-
          Names or globs of the variables that are secret, among env, inherit_env and any ${VAR} in a
          value. They become [redacted] in results and errors, and can be rotated while a call waits.
      idempotent:
        description: >-
          True says that a command or a remote tool has one effect for each idempotency key, so an
          unknown outcome is retried. A command reads its key in SIGNOFF_IDEMPOTENCY_KEY. The default
          is false.
        type: boolean
        default: false
      read_only:
        description: >-
          True says that a command, an external tool or a remote tool changes nothing, so it is
          retried and never held behind another call. The default is false.
        type: boolean
        default: false
      shell:
        description: >-
          True says that a remote tool runs shell commands. Its one argument is then command, which
          rules read as argv. The default is false.
        type: boolean
        default: false
      root:
        $ref: "#/definitions/word"
        description: >-
          A folder that exists. The tools for files cannot leave it. The shell starts in it, and is
          confined to it only with sandbox. These builtins require it.
      sandbox:
        description: >-
          True confines the shell: its commands write only in root, have no network or home folder,
          and by default run unasked. A mapping does the same, with further paths to read and write.
          It needs Linux and bubblewrap 0.10 or later; without them, every command asks. The default
          is false.
        type: [boolean, object]
        default: false
        additionalProperties: false
        properties:
          read: {$ref: "#/definitions/list", description: Further paths that commands may read. Each must exist. It starts at the file's folder or with ~/.}
          write: {$ref: "#/definitions/list", description: Further paths that commands may write. Each must exist. It starts at the file's folder or with ~/.}
      max_output:
        description: >-
          How many bytes of a shell command's output to keep, at most 261120 (255 KiB). Longer output
          keeps its beginning and end. The default is 32768.
        type: integer
        minimum: 1
        maximum: 261120
        default: 32768
      dedupe:
        description: >-
          With request, sume.start_video returns the first job for a repeated prompt, even one that
          failed. By default each approval makes a job.
        const: request
      wait:
        description: True has a call to sume.start_video wait for the video. By default its result is the job's id.
        type: boolean
        default: false
      estimate:
        description: >-
          True has Sume give the price of each call to sume.start_video, in place of cost. That sends
          Sume the prompt before anyone has approved it. The default is false.
        type: boolean
        default: false
    allOf:
      - if: {not: {anyOf: [{required: [builtin]}, {required: [agent]}, {required: [external]}, {required: [remote]}]}}
        then:
          required: [command]
          propertyNames:
            enum: [command, description, approval, timeout, expires, cost, secret_args, parameters, env, inherit_env, secrets, idempotent, read_only, "<<"]
            errorMessage: This key does not apply to a command.
      - if: {required: [builtin], properties: {builtin: {pattern: '^files\.'}}}
        then:
          required: [root]
          propertyNames:
            enum: [builtin, description, approval, timeout, expires, cost, secret_args, root, "<<"]
            errorMessage: This key does not apply to a tool for files.
      - if: {required: [builtin], properties: {builtin: {const: shell}}}
        then:
          required: [root]
          propertyNames:
            enum: [builtin, description, approval, timeout, expires, cost, secret_args, root, sandbox, env, inherit_env, secrets, max_output, "<<"]
            errorMessage: This key does not apply to the shell.
      - if: {required: [builtin], properties: {builtin: {const: sume.start_video}}}
        then:
          propertyNames:
            enum: [builtin, description, approval, timeout, expires, cost, secret_args, dedupe, wait, estimate, "<<"]
            errorMessage: This key does not apply to sume.start_video.
      - if: {required: [builtin], properties: {builtin: {pattern: '^sume\.(job_)?status$'}}}
        then:
          properties: {approval: {const: never}}
          propertyNames:
            enum: [builtin, description, approval, timeout, expires, cost, secret_args, "<<"]
            errorMessage: This key does not apply to sume.job_status.
      - if: {required: [agent]}
        then:
          propertyNames:
            enum: [agent, description, approval, expires, secret_args, "<<"]
            errorMessage: This key does not apply to an agent as a tool.
      - if: {required: [external]}
        then:
          propertyNames:
            enum: [external, description, approval, expires, cost, secret_args, parameters, read_only, "<<"]
            errorMessage: This key does not apply to an external tool.
      - if: {required: [remote]}
        then:
          propertyNames:
            enum: [remote, description, approval, expires, cost, secret_args, parameters, idempotent, read_only, shell, "<<"]
            errorMessage: This key does not apply to a remote tool.

  servers:
    type: [object, "null"]
    additionalProperties: {$ref: "#/definitions/server"}

  server:
    description: An MCP server. It has a command or a url.
    type: object
    # The loader reads nothing else of a server that is left out.
    if:
      not:
        anyOf:
          - {required: [disabled], properties: {disabled: {const: true}}}
          - {required: [enabled], properties: {enabled: {const: false}}}
    then: {$ref: "#/definitions/enabledServer"}

  enabledServer:
    additionalProperties: false
    properties:
      command:
        $ref: "#/definitions/oneOrMore"
        description: >-
          The program of a server on standard input and output, as a list with its arguments, or as
          text. No shell reads it. It takes ${VAR}, but not in the script of [sh, -c, SCRIPT]. It
          also takes an editor's ${workspaceFolder}, ${workspaceFolderBasename}, ${userHome} and
          ${pathSeparator}, as do args, cwd, env, url and headers.
      args:
        anyOf: [{$ref: "#/definitions/list"}, {$ref: "#/definitions/empty"}]
        description: >-
          More arguments for command. A ${VAR} in them is looked up in the server's own env first.
          Other users of the machine can read a program's arguments, so prefer env for a key.
      cwd:
        $ref: "#/definitions/word"
        description: The folder that command starts in. It takes ${VAR}. The default is the file's folder.
      env:
        anyOf: [{$ref: "#/definitions/env"}, {$ref: "#/definitions/empty"}]
        description: *aboutEnv
      inherit_env: *inheritEnv
      secrets:
        $ref: "#/definitions/names"
        description: >-
          Names or globs of what is secret, among env, inherit_env, headers and any ${VAR} in a value
          or an argument. It becomes [redacted] in results and errors, and can be rotated while a
          call waits.
      url:
        $ref: "#/definitions/address"
        description: >-
          The address of a server on streamable HTTP. It takes ${VAR}. Redirects are never followed.
          If the server wants an OAuth login, run `signoff login SERVER`.
      headers:
        description: 'Headers to send to url, such as {Authorization: "Bearer ${TOKEN}"}. A value takes ${VAR}.'
        anyOf:
          - type: [object, "null"]
            propertyNames: {pattern: "^([-!#$%&'*+.^_`|~0-9a-zA-Z]+|<<)$"}
            additionalProperties: {$ref: "#/definitions/scalar"}
          - {$ref: "#/definitions/empty"}
      oauth:
        description: >-
          Settings for `signoff login`, for a service that hands out client ids, or to ask for other
          scopes. By default signoff registers itself with the service.
        type: [object, "null"]
        additionalProperties: false
        properties:
          client_id: {$ref: "#/definitions/scalar", description: "Your client's id. It takes ${VAR}, which only `signoff login` needs."}
          client_secret: {$ref: "#/definitions/scalar", description: "Your client's secret, beside its client_id. It takes ${VAR}, which only `signoff login` needs."}
          scopes:
            description: The scopes to ask for, as a list or with spaces between them. The default is those that the server names.
            type: [array, string]
            items: *item
          redirect_url:
            $ref: "#/definitions/word"
            description: >-
              The address on this machine that your client was registered with, such as
              http://127.0.0.1:8976/callback. The default has a free port.
          clientId: {<<: *scalar, description: An MCP client's spelling of client_id., doNotSuggest: true}
          clientSecret: {<<: *scalar, description: An MCP client's spelling of client_secret., doNotSuggest: true}
          redirectUri: {<<: *word, description: An MCP client's spelling of redirect_url., doNotSuggest: true}
      hosted:
        description: >-
          True has the model's provider call the url, in place of signoff. The agent's model must
          start with openai:. Its calls cannot be edited, the names of its tools cannot be checked,
          and a tool that never asks runs outside the gate. The default is false.
        type: boolean
        default: false
      approval:
        description: >-
          Which of the server's tools wait for approval, where no rule matches: always, never, or a
          mapping such as {never: [read_file]}. The default is always, for tools that are added later
          too.
        default: always
        anyOf:
          - {type: string, enum: [always, never]}
          - type: object
            minProperties: 1
            additionalProperties: false
            properties:
              always: {$ref: "#/definitions/serverToolNames", description: "The tools that always ask, by the server's own whole names."}
              never: {$ref: "#/definitions/serverToolNames", description: "The tools that never ask, by the server's own whole names."}
              default: {$ref: "#/definitions/approval", description: Whether the tools in neither list ask. The default is always., default: always}
      read_only:
        $ref: "#/definitions/serverToolNames"
        description: >-
          The tools that you know to change nothing, by the server's own whole names. They are
          retried, and still ask. A server's own annotations count for nothing.
      stateless:
        description: >-
          True says that the server keeps nothing between calls. By default, a call that follows
          others is bound to their connection, and asks again if that is lost.
        type: boolean
        default: false
      idempotency_key:
        description: >-
          True hides a tool's argument idempotency_key from the model, and fills it with the call's
          own key. An unknown call to such a tool is then sent again, three times in all, so use it
          only with a server that honours the key. The default is false.
        type: boolean
        default: false
      timeout:
        $ref: "#/definitions/duration"
        description: How long one call may take. Its outcome is then unknown. The default is 10m.
        default: 10m
      expires:
        $ref: "#/definitions/duration"
        description: How long a call may wait for a decision, such as 7d. There is no bound by default.
      cost:
        description: >-
          One price for all the server's tools, or a mapping from their own names or globs to prices,
          such as {send: 0.02, "*": 0}. A whole name outranks a glob, and then the first holds. A
          price is an amount, or CEL such as args.amount. There is none by default.
        anyOf:
          - {$ref: "#/definitions/price"}
          - {type: object, additionalProperties: {$ref: "#/definitions/price"}}
      disabled:
        description: True leaves the server out. The default is false.
        type: boolean
        default: false
      enabled: {description: An MCP client's opposite of disabled., type: boolean, doNotSuggest: true}
      serverUrl: &otherURL {<<: *address, description: An MCP client's spelling of url., doNotSuggest: true}
      httpUrl: *otherURL
      type: &transport
        description: >-
          An MCP client's name for the transport: stdio with a command, or http with a url. The older
          sse is only for a hosted server; for others, give the streamable HTTP address.
        type: string
        doNotSuggest: true
      transport: *transport
      transportType: *transport
      description: &ignored {description: An MCP client's own setting. It is ignored., doNotSuggest: true}
      gallery: *ignored
      version: *ignored
      dev: *ignored
      autoApprove: &autoApprove
        enum: [false, [], {}]
        description: An MCP client's setting, which must be empty or false. To let calls run unasked, write approval.
        doNotSuggest: true
      alwaysAllow: *autoApprove
      trust: *autoApprove
      disabledTools: &unsupported
        enum: [false, [], {}]
        description: An MCP client's setting, which must be empty or false. `signoff check` says what to write in its place.
        doNotSuggest: true
      excludeTools: *unsupported
      envFile: *unsupported
      sandbox: *unsupported
      sandboxEnabled: *unsupported
      headersHelper: *unsupported
      auth: *unsupported
      tools: &allTools
        description: An MCP client's setting, which can only be ["*"]. To offer fewer tools, list them under an agent, or deny the others in a rule.
        const: ["*"]
        doNotSuggest: true
      includeTools: *allTools
    allOf:
      - if: {anyOf: [{required: [url]}, {required: [serverUrl]}, {required: [httpUrl]}]}
        then:
          properties: {command: false, cwd: false, inherit_env: false, args: {$ref: "#/definitions/empty"}, env: {$ref: "#/definitions/empty"}}
        else:
          required: [command]
          properties: {headers: {$ref: "#/definitions/empty"}, hosted: {const: false}, oauth: false}
      - if: {required: [hosted], properties: {hosted: {const: true}}}
        then:
          properties: {secrets: false, read_only: false, idempotency_key: false, stateless: false, timeout: false, oauth: false}

  rule:
    description: A rule, which says what becomes of the calls that it matches.
    type: object
    required: [tool, then]
    additionalProperties: false
    properties:
      name:
        $ref: "#/definitions/word"
        description: What the ledger records as the call's rule. No two rules may share one. The default is "rule N".
      tool:
        $ref: "#/definitions/oneOrMore"
        description: The tools that the rule is about, as a name, a glob in quotes, or a list of them. Each must match a tool. Required.
      when:
        description: >-
          A condition in CEL, such as "args.amount <= 20", of at most 4,096 characters. It can read
          args, tool, agent, requester, server, cost, priced, data, reads_only and argv. Put it in
          quotes if it starts with !. A call on which it cannot be evaluated asks. By default the
          rule matches every call to its tools.
        type: [string, boolean]
        pattern: '\S'
      then:
        description: >-
          What becomes of a call that matches. With allow it runs unasked, with confirm whoever
          started the run must confirm it, with ask an approver must, and with deny it never runs.
          Required.
        enum: [allow, confirm, ask, deny]
      reason:
        $ref: "#/definitions/word"
        description: What the approver reads on the card, or the user who confirms, or for a deny the model. The default quotes the condition.
      approvers:
        $ref: "#/definitions/names"
        description: >-
          The people and groups who may vote, such as [ann, "group:finance"]. It is only for a rule
          that asks. The default is any approver.
      quorum:
        $ref: "#/definitions/count"
        description: >-
          How many different people must approve. It is only for a rule that asks. The default is 1.
          Once a rule has quorum or approvers, the call's requester has no vote.
      remind:
        $ref: "#/definitions/duration"
        description: The time between reminders of a waiting call, which gets up to 20. It is only for a rule that asks. There are none by default.
      escalate:
        description: >-
          Who may vote too, once a call has waited, such as {after: 1d, approvers: [owner]}. Earlier
          votes stay. It is only for a rule that asks.
        type: object
        required: [after, approvers]
        additionalProperties: false
        properties:
          after: {$ref: "#/definitions/duration", description: How long the call waits first. Required.}
          approvers: {$ref: "#/definitions/names", description: The people and groups who then count beside the first ones. Required.}
    if: {required: [then], properties: {then: {pattern: "^(allow|confirm|deny)$"}}}
    then:
      propertyNames:
        enum: [name, tool, when, then, reason, "<<"]
        errorMessage: This key applies only to a rule that asks.

  budget:
    description: A budget, which limits what some tools and models may cost in a period.
    type: object
    required: [name, limit]
    additionalProperties: false
    properties:
      name:
        $ref: "#/definitions/word"
        description: What the spending is stored under, within the app. No two budgets may share one. Required.
      limit:
        $ref: "#/definitions/amount"
        description: >-
          The amount that spending may reach, exact to a millionth and at most ten billion. signoff
          knows no currency, so use one for all prices and limits. Required.
      tools:
        $ref: "#/definitions/oneOrMore"
        description: >-
          The tools that count, as names or globs. Each must have a cost: write `cost: 0` if it is
          free. With neither tools nor models, every tool and model that has a price counts.
      models:
        $ref: "#/definitions/oneOrMore"
        description: >-
          The models that count, as names or globs such as "openai:*". Each must have a price under
          model_prices. Once the budget is used up, a run fails before its model's next turn, and can
          be resumed.
      per:
        description: >-
          The period after which spending starts afresh. For calls over HTTP, a run is their
          conversation; through the gateway, each call is a run of its own. The default is total.
        enum: [run, day, month, total]
        default: total
      timezone:
        $ref: "#/definitions/word"
        description: The zone at whose midnight a day or a month starts, such as Europe/Paris. It is only for those periods. The default is UTC.
        default: UTC
      split_by:
        $ref: "#/definitions/word"
        description: >-
          A key of the run's data, such as tenant. Each value then has the whole limit, and runs
          without the key share one. By default all runs share the limit.
      limits:
        description: "Other limits for some whole values of split_by, such as {acme: 500}. All other values have limit."
        type: object
        propertyNames: {pattern: '^[^*]+$'}
        additionalProperties: {$ref: "#/definitions/amount"}
      over:
        description: >-
          What becomes of a call that does not fit. With ask, it waits for a decision that no rule or
          "always" covers. With deny it is rejected, even if it was approved. The default is ask.
        enum: [ask, deny]
        default: ask
      approvers:
        $ref: "#/definitions/names"
        description: >-
          The only people and groups who may let a call pass the limit. It does not go with `over:
          deny`, or with a budget of models alone. The default is any approver.
    dependencies:
      limits: [split_by]
      timezone: {required: [per], properties: {per: {enum: [day, month]}}}
      approvers: {properties: {over: {const: ask}}}

  modelPrice:
    description: A model's prices, each for a million tokens. One above zero and below 0.001 is a mistake, since it must be that of one token.
    type: object
    required: [input, output]
    additionalProperties: false
    properties:
      input: {$ref: "#/definitions/amount", description: The price of a million tokens that the model reads. Required.}
      output: {$ref: "#/definitions/amount", description: The price of a million tokens that the model writes. Required.}
      cache_read: {$ref: "#/definitions/amount", description: The price of a million tokens of input that the provider reads from its prompt cache. The default is that of input.}
      cache_write: {$ref: "#/definitions/amount", description: The price of a million tokens of input that the provider writes to its prompt cache. The default is that of input.}

  channel:
    description: A channel for notices. It gets every notice that passes each of events, rules, approvers and tenants that it has.
    type: object
    additionalProperties: false
    properties:
      slack:
        $ref: "#/definitions/word"
        description: >-
          The id of a Slack channel, such as C012AB3CD, or of a member for direct messages. It takes
          ${VAR}. A file has one Slack app, whose keys go in the first slack item.
      bot_token:
        $ref: "#/definitions/scalar"
        description: The Slack app's bot token, xoxb-…, which posts messages. It takes ${VAR}. The first slack item requires it.
      app_token:
        $ref: "#/definitions/scalar"
        description: >-
          The Slack app's app-level token, xapp-…, which takes clicks by Socket Mode, with no public
          address. It takes ${VAR}. With neither this nor signing_secret, messages have only the
          button Open.
      signing_secret:
        $ref: "#/definitions/scalar"
        description: >-
          The Slack app's signing secret, to take clicks as signed requests to `serve`. It takes
          ${VAR}. Turn Socket Mode off, and set the app's Interactivity Request URL to the inbox's
          address plus /slack/actions.
      base_url:
        $ref: "#/definitions/address"
        description: The address of Slack's Web API. It takes ${VAR}. The default is https://slack.com/api.
        default: https://slack.com/api
      email:
        $ref: "#/definitions/oneOrMore"
        description: >-
          Whom to mail: an address, the word approvers, or a list of these. It takes ${VAR}. An
          address gets all of the item's notices. approvers means those whom the call's rules name
          and who can still vote, with anyone who covers for them, or every approver if the rules
          name nobody.
      smtp:
        $ref: "#/definitions/scalar"
        description: The mail server's host and port. It takes ${VAR}. The default port is 587. Mail requires it.
      from:
        $ref: "#/definitions/scalar"
        description: The sender, such as Signoff <signoff@example.com>. It takes ${VAR}. Mail requires it.
      username:
        $ref: "#/definitions/scalar"
        description: The user at the mail server. It takes ${VAR}. Give both this and password, or neither. OAuth is not supported.
      password:
        $ref: "#/definitions/scalar"
        description: The password at the mail server. It takes ${VAR}. Give both this and username, or neither.
      tls:
        description: >-
          How the connection to the mail server is secured. The default is starttls, or implicit on
          port 465. Only a server on localhost can have none.
        enum: [starttls, implicit, none]
      ca_file:
        $ref: "#/definitions/word"
        description: A PEM file of the certificate authorities to trust for the mail server, in place of the system's.
      gather:
        $ref: "#/definitions/duration"
        description: >-
          The pause that ends a burst of notices, which becomes one mail for each recipient. A notice
          waits five times that at most. The default is 10s.
        default: 10s
      webhook:
        $ref: "#/definitions/address"
        description: >-
          The address to post each notice to, of a chat service or a receiver of your own. It takes
          ${VAR}. Only a 2xx within 15 seconds is a success, and no redirect is followed. No two
          webhooks may share one.
      format:
        description: >-
          The form of a webhook's body. By default discord, google-chat and slack are found from the
          address, as are teams and mattermost if there is no secret. Any other address gets
          standard, which is signed JSON and requires secret.
        enum: [standard, discord, google-chat, mattermost, slack, teams]
      secret:
        $ref: "#/definitions/oneOrMore"
        description: >-
          The secret that signs a webhook's requests, as Standard Webhooks says: whsec_ and the base64
          of 24 to 64 random bytes. It takes ${VAR}. To replace one, give a list for a while, of
          which each signs.
      events:
        description: The types of notice that pass, as one or a list. You can leave out "call.". By default all pass.
        anyOf:
          - &event
            type: string
            enum: [waiting, reminder, escalated, decided, expired, canceled, unknown,
              call.waiting, call.reminder, call.escalated, call.decided, call.expired, call.canceled, call.unknown]
          - {type: array, minItems: 1, uniqueItems: true, items: *event}
      rules:
        $ref: "#/definitions/oneOrMore"
        description: Passes a notice only if a rule or a budget with one of these names asked about the call. By default all pass.
      approvers:
        $ref: "#/definitions/names"
        description: >-
          Passes a notice only if the call's rules name one of these people or groups. A person also
          gets the calls of their groups, and of anyone they cover for. By default all pass.
      tenants:
        $ref: "#/definitions/oneOrMore"
        description: Passes a notice only if its run has one of these tenants. For other data, write team=red. By default all pass.
    allOf:
      - if: {required: [slack]}
        then:
          propertyNames:
            enum: [slack, bot_token, app_token, signing_secret, base_url, events, rules, approvers, tenants, "<<"]
            errorMessage: This key does not apply to Slack.
      - if: {required: [email]}
        then:
          required: [smtp, from]
          propertyNames:
            enum: [email, smtp, from, username, password, tls, ca_file, gather, events, rules, approvers, tenants, "<<"]
            errorMessage: This key does not apply to mail.
      - if: {not: {anyOf: [{required: [slack]}, {required: [email]}]}}
        then:
          required: [webhook]
          propertyNames:
            enum: [webhook, format, secret, events, rules, approvers, tenants, "<<"]
            errorMessage: This key does not apply to a webhook.

  signin:
    type: object
    additionalProperties: false
    properties:
      oidc:
        description: >-
          Sign-in through an OpenID Connect provider. Register a web client with it, and allow that
          refresh tokens. Its redirect address is the inbox's public URL plus /signin/callback.
        type: object
        required: [issuer, client_id, client_secret]
        additionalProperties: false
        properties:
          issuer: {$ref: "#/definitions/address", description: "The provider's address, which must be https unless it is on this machine. It takes ${VAR}. Required."}
          client_id: {$ref: "#/definitions/scalar", description: "The client's id. It takes ${VAR}. Required."}
          client_secret: {$ref: "#/definitions/scalar", description: "The client's secret, from which the key that encrypts refresh tokens is derived. It takes ${VAR}. Required."}
          scopes:
            $ref: "#/definitions/names"
            description: The scopes to ask for. The default is openid, email, profile and, if they are offered, groups and offline_access.
          groups_claim:
            $ref: "#/definitions/word"
            description: The claim that lists a person's groups, or a path such as realm_access.roles. The default is groups.
            default: groups
          verified_claim:
            $ref: "#/definitions/word"
            description: >-
              The claim that must be true for the address to be believed. For Microsoft Entra ID, use
              the optional claim xms_edov. The default is email_verified.
            default: email_verified
          ask_consent:
            description: Whether to send prompt=consent, which many providers need before they give a refresh token. The default is true.
            type: boolean
            default: true
      proxy:
        description: Sign-in by a proxy that names each person in a header. It must replace any such headers that a browser sends.
        type: object
        required: [trusted, secret, email_header]
        additionalProperties: false
        properties:
          trusted:
            $ref: "#/definitions/oneOrMore"
            description: The IP addresses or networks that the proxy connects from, such as [127.0.0.1, 10.0.4.0/24]. Required.
          secret:
            $ref: "#/definitions/scalar"
            description: >-
              What the proxy sends in the header Signoff-Proxy-Secret, or as a Basic password, since
              tools may connect from its address too. It has 24 characters or more, and takes ${VAR}.
              Required.
          email_header: {$ref: "#/definitions/headerName", description: "The header with the person's address, such as X-Forwarded-Email. Required."}
          groups_header: {$ref: "#/definitions/headerName", description: "The header with their groups, separated by commas. It is required if anyone is selected by group."}
          subject_header: {$ref: "#/definitions/headerName", description: "The header with a lasting id for the person, so that they keep their name if their address changes."}
          signout_url: {$ref: "#/definitions/word", description: The address that Sign out leads to.}
      approvers:
        $ref: "#/definitions/members"
        description: >-
          Who may read everything and decide, as "group:finance", "domain:example.com" or an address.
          Someone who is under neither approvers nor viewers gets nothing, and one of the two is
          required.
      viewers:
        $ref: "#/definitions/members"
        description: Who may read everything and confirm their own calls, by group, domain or address. The default is nobody.
      admins:
        $ref: "#/definitions/members"
        description: >-
          Which approvers and viewers may use the People page, by group, domain or address. An admin
          can make approvers, and so could meet a quorum alone. The default is nobody.
      groups:
        description: "Groups of your own, such as {legal: [cy@example.com]}. Others come from the provider."
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/members"}
      valid_for:
        $ref: "#/definitions/duration"
        description: >-
          How long someone's access lasts after the provider's last answer about them, or their last
          request through the proxy. Their delegations and agents stop with it. The default is 12h.
        default: 12h
    allOf:
      - oneOf: [{required: [oidc]}, {required: [proxy]}]
      - anyOf: [{required: [approvers]}, {required: [viewers]}]
