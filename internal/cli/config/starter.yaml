# Try this file as it is; it needs no key:
#
#   signoff run "Refund order 1."
#
# After an edit, `signoff check` finds any mistake.

# Runs, spending, keys and tokens are kept under this name. Leave it as it is
# when the file moves, and change it in a copy that is another project.
app: my-project

agents:
  assistant:
    # The test model calls each tool once, with made-up arguments.
    # For a real one, replace it with one of these:
    #   model: openai:gpt-5          # reads OPENAI_API_KEY
    #   model: ollama:gpt-oss:20b    # runs on this machine
    model: test
    instructions: Help with orders.
    tools: ["*"] # names or globs

tools:
  # For an agent that works on this folder, start with a shell in a sandbox. Its
  # commands run unasked, but write only here, and have no network or home folder.
  # Recursive deletes, git reset and git clean still ask. It needs Linux and
  # bubblewrap; without them every command asks, and `signoff check` says why.
  # shell: {builtin: shell, root: ., sandbox: true}

  refund:
    description: Refund an order.
    parameters: # JSON Schema
      type: object
      properties:
        order: {type: integer}
        amount: {type: number}
      required: [order, amount]
    # A program gets the arguments as JSON on standard input, and prints the
    # result. cat only repeats them, so approving this call changes nothing.
    command: [cat]
    approval: always # the default; or never
    cost: args.amount # shown to the approver, and held to any budget

  # Ready-made tools. Those for files stay inside root, which must exist.
  # list_files: {builtin: files.list, root: ./scratch, approval: never}
  # read_file: {builtin: files.read, root: ./scratch, approval: never}
  # delete_file: {builtin: files.delete, root: ./scratch}
  # start_video: {builtin: sume.start_video, estimate: true} # paid; reads SUME_API_KEY
  # job_status: {builtin: sume.job_status}

# Rules ask only when it matters: deny beats ask, and ask beats allow.
# Try one with: signoff policy explain refund '{"order": 1, "amount": 5}'
# rules:
#   - {tool: refund, when: "args.amount <= 20", then: allow}
#   - {tool: refund, when: "args.amount > 500", then: deny, reason: too large}

# budgets:
#   - {name: refunds, tools: [refund], limit: 100, per: day, over: ask}
