// The OpenAPI 3.1 document of one role's gateway.
import type { PlayedRole } from "../compiler/played-role.js";
import type { Move } from "../machine/machine.js";
import { machineName } from "../machine/step.js";
import { MAX_KEY_LENGTH } from "../runtime/host/handles/target.js";
import { movesOf } from "../runtime/host/role.js";
import { describe, leastArguments, parametersOf, type Parameter } from "./arguments.js";
import { LIMITS } from "./limits.js";
import { PROBLEM_TYPE, REASONS } from "./problem.js";
import { receivedBy } from "./role.js";
import { Definitions, objectSchema, safe, type Schema } from "./schema.js";
import { ABANDONED } from "./state.js";

const SCHEMAS = "#/components/schemas/";

const text = { type: "string" };
const texts = { type: "array", items: text };
const whole = { type: "integer", minimum: 0 };
const agent = { type: "string", minLength: 1 };
const status = { type: "string", enum: ["open", "ended", "abandoned"] };
const id = { name: "id", in: "path", required: true, schema: text };
const wait = {
  name: "wait",
  in: "query",
  description: "The most seconds to wait.",
  schema: { type: "number", minimum: 0, default: LIMITS.pollTime / 1000 },
};

/** No declared name has a hyphen before a capital, so these cannot clash with the payloads'. */
const own = (name: string): Schema => ({ $ref: `${SCHEMAS}psc-${name}` });
const orNull = (type: string, description?: string): Schema => ({ type: [type, "null"], description });
const after = (description: string): Schema => ({ name: "after", in: "query", description, schema: whole });
const content = (schema: Schema): Schema => ({ content: { "application/json": { schema } } });
const problem = (description: string): Schema => ({
  description,
  content: { [PROBLEM_TYPE]: { schema: own("Problem") } },
});
const responses = (code: number, description: string, schema: Schema, others?: Schema): Schema => ({
  [code]: { description, ...content(schema) },
  ...others,
  default: problem("The request is refused."),
});

/** Answers may gain fields. */
function answerSchema(required: Schema, optional?: Schema): Schema {
  return { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) };
}

export function openapiOf(role: PlayedRole, needsToken: boolean): Schema {
  const definitions = new Definitions(role, SCHEMAS);
  const byName = new Map<string, Move[]>();
  for (const move of role.machines.flatMap(movesOf))
    if (move.handler !== undefined) byName.set(move.name, [...(byName.get(move.name) ?? []), move]);
  const movePaths = Array.from(
    byName,
    ([name, moves]) =>
      [`/conversations/{id}/moves/${encodeURI(name)}`, { post: moveOperation(name, moves, definitions) }] as const,
  );
  return {
    openapi: "3.1.0",
    info: { title: machineName(role.own), description: role.doc, version: role.own.protocol.fingerprint },
    paths: {
      "/conversations": { get: listOperation, ...(role.own.entry && { post: beginOperation(role) }) },
      "/conversations/{id}": { get: pollOperation },
      ...Object.fromEntries(movePaths),
      "/conversations/{id}/abort": { post: abortOperation },
    },
    components: {
      schemas: { ...definitions.all, ...answerSchemas(role, definitions) },
      ...(needsToken && { securitySchemes: { token: { type: "http", scheme: "bearer" } } }),
    },
    ...(needsToken && { security: [{ token: [] }] }),
  };
}

const listOperation = {
  operationId: "listConversations",
  summary: "Lists the open conversations, or waits for new ones",
  parameters: [after("Waits for the conversations that came after this version of the list, open or not."), wait],
  responses: responses(
    200,
    "The conversations, oldest first.",
    answerSchema({ version: whole, conversations: { type: "array", items: answerSchema({ id: text }, { status }) } }),
  ),
};

const pollOperation = {
  operationId: "pollConversation",
  summary: "Waits until the conversation has changed",
  parameters: [id, after("The version that the program has. 0 gives every event."), wait],
  responses: responses(200, "Its state, and the events since that version.", {
    allOf: [own("State"), { type: "object", required: ["events"] }],
  }),
};

const abortOperation = {
  operationId: "abortConversation",
  summary: "Abandons the conversation, for everyone, unless it has ended",
  parameters: [id],
  requestBody: content(objectSchema({ reason: orNull("string", "The other agents are told it.") }, [])),
  responses: responses(200, "Its state.", own("State")),
};

function beginOperation({ own: { protocol, role } }: PlayedRole): Schema {
  const named = protocol.roles.filter(({ late }) => !late);
  const roles = objectSchema(
    Object.fromEntries(named.map(({ name, least }) => [name, agentsSchema(least)])),
    named.flatMap(({ name, least }) => (name === role && least === undefined ? [] : name)),
  );
  const key = {
    ...orNull("string", "The same key again gives the same conversation."),
    minLength: 1,
    maxLength: MAX_KEY_LENGTH,
  };
  return {
    operationId: "beginConversation",
    summary: "Opens a conversation",
    requestBody: { required: true, ...content(objectSchema({ roles, key }, "required" in roles ? ["roles"] : [])) },
    responses: responses(201, "It is open.", answerSchema({ id: text })),
  };
}

function agentsSchema(least: number | undefined): Schema {
  return least === undefined ? agent : { type: "array", items: agent, minItems: least, uniqueItems: true };
}

/** Moves of one name can take different arguments in different protocols. */
function moveOperation(name: string, moves: readonly Move[], definitions: Definitions): Schema {
  const schemaOf = (parameter: Parameter): Schema => ({
    description: describe(parameter),
    ...("send" in parameter ? definitions.payloadOf(parameter.send) : agentsSchema(parameter.least)),
  });
  const lists = moves.map(parametersOf).map((parameters) => ({
    type: leastArguments(parameters) === 0 ? ["array", "null"] : "array",
    ...(parameters.length > 0 && { prefixItems: parameters.map(schemaOf) }),
    minItems: leastArguments(parameters),
    maxItems: parameters.length,
  }));
  const distinct = [...new Map(lists.map((list) => [JSON.stringify(list), list])).values()];
  const required = distinct.every(({ minItems }) => minItems > 0);
  const properties = {
    arguments: distinct.length === 1 ? distinct[0] : { anyOf: distinct },
    version: {
      ...orNull("integer", "The version that the program has seen. The move is refused if it is stale."),
      minimum: 0,
    },
    member: orNull("string", "An agent of the dialogue or parallel call in which to make it."),
    handler: orNull("string", "The handler of the choice in which to make it."),
  };
  return {
    operationId: `send_${safe(name)}`,
    summary: `Makes the move ${name}`,
    parameters: [id],
    requestBody: { required, ...content(objectSchema(properties, required ? ["arguments"] : [])) },
    responses: responses(200, "It has happened. With a version, the answer has the events since.", own("State"), {
      409: problem("It is not open, is stale or has lost."),
      422: problem("An argument is invalid."),
    }),
  };
}

function answerSchemas({ machines }: PlayedRole, definitions: Definitions): Schema {
  const events = receivedBy(machines).map((message) =>
    answerSchema({
      from: text,
      message: { type: "string", const: message.name },
      payload: definitions.payloadOf(message),
    }),
  );
  const choices = { type: "array", items: own("Choice") };
  const final = orNull("string", `Null while it is open, and ${ABANDONED} if it was.`);
  const candidates = { type: "object", additionalProperties: { type: "object", additionalProperties: texts } };
  const abandoned = answerSchema({ reason: text, agent: orNull("string"), role: orNull("string"), detail: text });
  return {
    "psc-Event": events.length > 0 ? { anyOf: events } : { not: {} },
    "psc-Choice": answerSchema(
      { handler: text, members: texts, moves: texts },
      { interrupts: { type: "boolean" }, candidates },
    ),
    "psc-State": answerSchema(
      { id: text, version: whole, status, moves: texts, choices, sent: whole, final },
      { events: { type: "array", items: own("Event") }, early: { type: "boolean" }, abandoned },
    ),
    "psc-Problem": answerSchema(
      { type: text, title: text, status: whole, detail: text, reason: { ...text, examples: Object.keys(REASONS) } },
      { path: text, pointer: text, version: whole, moves: texts, choices, final },
    ),
  };
}
