tools:
  wire:
    remote: true
    parameters:
      properties: {invoice: {type: string}, to: {type: string}, amount: {type: integer}}
      required: [invoice, to, amount]
    cost: args.amount
    expires: 7d
rules:
  - {tool: wire, when: "args.amount <= 20", then: allow}
