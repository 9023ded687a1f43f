import type { Way } from "../rows/cpu.ts";
import { openHub } from "../sides/hub.ts";

export const open: Way = openHub;
