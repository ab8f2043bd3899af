// Package sume provides tools that start paid video jobs at Sume and report on
// them. They have been tested against a local stand-in, not the service.
//
// The submit route comes from Sume's guide for the OpenAI Agents SDK, and the rest from its client
// code and third parties' notes. An approval binds the base URL, the model and the DedupePrefix,
// but not the API key.
//
// # Submitting
//
//   - A 2xx with a job id succeeds or, with [Config.Wait], waits for the job.
//   - A 429, or a 5xx that is marked retryable, is sent up to three times, after a Retry-After of
//     at most 30 seconds.
//   - A plain refusal fails the call: most 4xx statuses, 301, 307, 308, provider_submission_failed,
//     provider_capacity_exceeded, or no connection.
//   - Anything else makes the outcome unknown, such as 30 seconds without a reply, 408, 499, or a
//     409 other than idempotency_conflict. The gate then makes up to three attempts under the same
//     key. Give no HTTPClient that retries, since it could hide a lost request.
//
// With a DedupePrefix, a repeated prompt returns the first job even if that failed. A refusal for
// lack of funds is reported to stick to its key, so change the prefix after you top up.
//
// The wait for a job has no bound, and goes on even if the job cannot be looked up. Canceling the
// run does not cancel the job at Sume.
//
// # Costs
//
// An estimate is a POST to /v1/open/estimate, without the API key. The price is the higher of
// data.usd and data.usd_micros. The real charge is read from the job's usage or usage_summary;
// without one, the price stands. A job that fails or is canceled costs nothing, unless its usage
// says "captured".
//
// A budget can count more than Sume charges. Without Wait, a later refund is not seen. With a
// DedupePrefix, a repeated prompt counts again. And if a submit got no answer and the retry's job
// fails, the price counts until a person resolves the call.
//
// # What is not known about the service
//
//   - How long keys are remembered. Retrying an unknown call much later may pay for a second job,
//     so look at the account's jobs first.
//   - What two simultaneous submits with one key get.
//   - Whether POST /v1/videos follows the error rules of the other routes, and whether its jobs are
//     found at GET /v1/jobs/{id}.
//   - Whether the estimate route takes a prompt and prices sume/auto, and which replies carry a
//     charge.
//   - The price of sume/auto, and how long file URLs last.
package sume
