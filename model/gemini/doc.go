// Package gemini adapts Google's Gemini API to [model.Model].
//
// Package model describes what all adapters share. It uses v1beta, or v1beta1 on Vertex AI. A
// model's name holds letters, digits, ".", "_" and "-", after an optional "models/" or
// "tunedModels/". Any model but gemini-1 and gemini-2 is treated as Gemini 3.
//
// # Settings
//
// The Reasoning levels minimal, low, medium and high are sent as thinkingLevel. Older models get a
// thinkingBudget of 512, 1024, 8192 or 24576 instead. "none" or a number sets that budget directly.
// Thinking counts as output tokens.
//
// Extra is merged into the whole body, in camel case, as in {"generationConfig": {"seed": 1}}.
//
// # What is sent
//
// A turn goes back with its thoughts and signatures. A call that lacks the signature it needs gets
// skip_thought_signature_validator. Repeated call ids are replaced, arguments that are no JSON
// object are wrapped, and two model turns in a row are joined. Older models take no file in a
// result, so they get it in a user turn afterwards. A history that starts with the model gets the
// user turn "(The conversation begins.)" before it. A result goes under "output" if its call
// succeeded, and otherwise under "error".
//
// # How a turn ends
//
// After CONTINUATION, the request is sent again up to ten times, and each is billed.
// MALFORMED_FUNCTION_CALL, UNEXPECTED_TOOL_CALL and MALFORMED_RESPONSE count as malformed, and any
// other reason but STOP as cut off. A blocked prompt is a permanent error, and a used-up daily
// quota is retried. So is a reply with no finish reason. The wait is Gemini's retryDelay.
//
// Only the first candidate is read. Images that a model makes stay in [model.Message.Native].
package gemini
