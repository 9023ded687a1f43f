import { serveScriptedAgent } from "./scripted-agent.js";

serveScriptedAgent(process);
