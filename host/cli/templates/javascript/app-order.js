import { number, policy } from "./heddle-sdk/javascript/index.js";

export default policy({
  summary: "Serves apps by priority, then the smallest first.",
  settings: {
    pendingWeight: number(1, "How much the memory that an app waits for counts toward its size.", { min: 0, max: 1 }),
  },

  appKey(app, _cluster, { pendingWeight }) {
    // The smallest key goes first.
    const size = Number(app.usedMemory) + pendingWeight * Number(app.pendingMemory);
    return [-app.priority, size];
  },
});
