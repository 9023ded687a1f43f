// Stands in for zod's translations in the Worker's bundle. They take 400 KB, which each new isolate
// would parse, and `import { z }` keeps the bundler from dropping them. English is imported apart.
export {};
