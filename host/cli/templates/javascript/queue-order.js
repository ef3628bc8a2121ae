import { number, policy } from "./heddle-sdk/javascript/index.js";

export default policy({
  summary: "Serves first the queue that lacks the most of its guarantee, as a part of the cluster.",
  settings: {
    priorityStep: number(0.05, "The part of the cluster that a step of queue priority counts as.", { min: 0, max: 1 }),
  },

  queueKey(queue, _cluster, { priorityStep }) {
    // The smallest key goes first, and false before true.
    const lacks = queue.capacity - queue.usedOfPartition;
    const claim = lacks + priorityStep * queue.priority;
    return [!queue.hasAccess, lacks <= 0, -claim];
  },
});
