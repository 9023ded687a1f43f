// Importing this makes Miniflare start workerd with garbage collection on its main thread.
//
// With few cores V8 has one background thread. If that waits for an idle isolate while another
// isolate waits for it to sweep, workerd spins for ever.

import { setV8Flags } from "./v8-flags.ts";

setV8Flags(["--single-threaded-gc"]);
