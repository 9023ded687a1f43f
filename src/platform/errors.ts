/** Every expected failure. The first three digits of a code are its HTTP status. */
export const errorCodes = {
  InvalidParam: 4000001,
  SkillNameRequired: 4000012,
  SkillNameTooLong: 4000013,
  SkillNameInvalidFormat: 4000014,
  SkillDescriptionRequired: 4000015,
  SkillDescriptionTooLong: 4000016,
  SkillArchiveCannotBeEmpty: 4000017,
  SkillArchiveMustBeZip: 4000018,
  SkillArchiveMissingSkillMarkdown: 4000019,
  SkillArchiveContainsInvalidPaths: 4000020,
  SkillMarkdownMissingFrontmatter: 4000021,
  SkillMarkdownIncompleteFrontmatter: 4000022,
  InvalidPageSize: 4000025,
  SystemAgentRequiresModelProvider: 4000035,
  McpHttpUrlRequired: 4000038,
  InvalidUrl: 4000049,
  InvalidAgentExtraSettings: 4000055,
  InvalidAgentEnvironmentVariableName: 4000056,
  InvalidProjectEnvironmentVariableName: 4000057,
  OAuthReturnPathInvalid: 4000062,
  ProviderModelDiscoveryApiKeyRequired: 4000066,
  SkillKindInvalid: 4000067,
  RemoteSkillUrlRequired: 4000068,
  RemoteSkillUrlInvalid: 4000069,
  RemoteSkillArchiveNotAllowed: 4000070,
  SteerNotSupported: 4000079,
  SkillSourceDigestInvalid: 4000081,
  SkillSourceDigestRequiresArchive: 4000082,
  AuthenticationRequired: 4010003,
  InvalidAdminCredentials: 4010004,
  DesktopLoginInvalid: 4010005,
  InteractiveAdminRequired: 4030002,
  CsrfCheckFailed: 4030003,
  AdministratorRequired: 4030004,
  OriginNotAllowed: 4030101,
  ScopeInsufficient: 4030102,
  UserDisabled: 4030103,
  ModelNotPriced: 4030110,
  RunnerRefused: 4030130,
  AgentNotFound: 4040006,
  ResourceNotFound: 4040007,
  ApiTokenNotFound: 4040008,
  DurableExecutionNotFound: 4040011,
  HumanInteractionNotFound: 4040012,
  RouteNotFound: 4040101,
  SkillAlreadyExists: 4090001,
  SkillNameUpdateRequiresArchive: 4090003,
  ApiTokenNameAlreadyExists: 4090007,
  ModelProviderInUse: 4090011,
  DurableExecutionConflict: 4090014,
  ConversationSessionConflict: 4090019,
  QuickPromptConflict: 4090020,
  ExecutionBusy: 4090021,
  SteerNoActiveTurn: 4090036,
  SteerLimitExceeded: 4090037,
  RecordChanged: 4090101,
  CallChainRefused: 4090161,
  FileTooLarge: 4130001,
  RequestTooLarge: 4130101,
  ContextWindowExceeded: 4130102,
  IdempotencyKeyReused: 4220101,
  ContentRefused: 4220102,
  WebSocketRequired: 4260101,
  TooManyAuthenticationAttempts: 4290001,
  BudgetExceeded: 4290101,
  TooManyRunningTurns: 4290102,
  InternalError: 5000000,
  AgentExecutionFailed: 5000011,
  InvalidSetting: 5000101,
  SecretUnreadable: 5000102,
  StepLimitReached: 5000103,
  ProviderModelDiscoveryFailed: 5020003,
  RemoteSkillFetchFailed: 5020004,
  RemoteSkillResponseInvalid: 5020005,
  AgentNotInstalled: 5020014,
  AgentStartFailed: 5020015,
  AgentNeedsLogin: 5020016,
  AgentRequestFailed: 5020017,
  AgentStoppedEarly: 5020018,
  ModelRequestFailed: 5020101,
  ResultInvalid: 5020102,
  McpRequestFailed: 5020110,
  WebPageUnreadable: 5020111,
  AgentCardUnreadable: 5020120,
  RemoteAgentFailed: 5020121,
  ServerNotInitialized: 5030002,
  DatabaseUnavailable: 5030101,
  ServerBusy: 5030102,
  RunnerUnavailable: 5030130,
  AgentTimedOut: 5040002,
} as const;

export type ErrorName = keyof typeof errorCodes;

/** Messages about single input fields, by the field's path. */
export type FieldErrors = Record<string, string[]>;

/** A failure whose message is fit for the caller to read. */
export class AgwException extends Error {
  override readonly name = "AgwException";
  readonly kind: ErrorName;
  readonly fields: FieldErrors | undefined;

  constructor(
    kind: ErrorName,
    message: string,
    options: ErrorOptions & { fields?: FieldErrors } = {},
  ) {
    super(message, options);
    this.kind = kind;
    this.fields = options.fields;
  }

  get code(): number {
    return errorCodes[this.kind];
  }
}

export function httpStatusOf(kind: ErrorName): number {
  return httpStatusOfCode(errorCodes[kind]);
}

export function httpStatusOfCode(code: number): number {
  return Math.floor(code / 10_000);
}

/** A record that belongs to someone else gets the same answer as one that does not exist. */
export function notFound(what: string): AgwException {
  return new AgwException("ResourceNotFound", `No such ${what}.`);
}

/** The error and its causes, outermost first. */
export function causeChain(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causeChain(error.cause)] : [];
}

/** Libraries wrap what passes through them, so ours may be a cause and not the error itself. */
export function findException(error: unknown): AgwException | undefined {
  return causeChain(error).find((cause) => cause instanceof AgwException);
}
