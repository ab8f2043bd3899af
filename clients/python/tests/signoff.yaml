tools:
  pay: {remote: true, cost: args.amount}
  top_up: {remote: true, cost: args.amount, idempotent: true}
  ping: {remote: true, approval: never}
  brief: {remote: true, expires: 1s}
  connect: {remote: true, secret_args: [password]}
  start_video: {remote: true, cost: 3}
rules:
  - {tool: pay, when: "args.amount > 1000", then: deny, reason: That is too much.}
  - {tool: pay, when: "args.amount <= 20", then: allow}
  - {tool: top_up, then: allow}
budgets:
  - {name: videos, tools: [start_video], limit: 5, per: total, over: deny}
