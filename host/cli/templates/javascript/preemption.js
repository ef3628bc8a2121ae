import * as heddle from "./heddle-sdk/javascript/index.js";

const { eachMin, evict, minus, period, policy, Scale, sortedBy, tasksIn, total, unsavedWork } = heddle;

export default policy({
  summary: "Takes back borrowed room from the containers that would lose the least work.",
  settings: { mercy: period("5m", "How much work each earlier preemption of a task counts as.") },

  *plan(round, cluster, { mercy }) {
    // The smallest keys go first.
    const victimKey = (/** @type {heddle.Container} */ task) => {
      const loss = unsavedWork(task, cluster.now()) + BigInt(task.timesPreempted) * mercy;
      return [loss];
    };
    const scale = new Scale(cluster.getOverview());
    for (const [partition, top] of round.queues[0].shares.entries()) {
      const leaves = round.queues.filter((queue) => queue.isLeaf).map((leaf) => ({ leaf, ...leaf.shares[partition] }));
      const due = total(leaves.map(({ demand, guarantee, used }) => eachMin(demand, minus(guarantee, used))));
      // On a subtree, the policy above says how much must go to the queues outside it.
      const owed = round.owed.filter((debt) => debt.partition === partition).map((debt) => debt.amount);
      let wanted = eachMin(total([minus(due, minus(top.guarantee, top.used)), ...owed]), round.cap);
      for (let { leaf, guarantee, used } of leaves) {
        if (scale.share(wanted) === 0 || !scale.exceeds(used, guarantee)) continue;
        for (const task of sortedBy(tasksIn(cluster, leaf, partition), victimKey)) {
          if (scale.share(wanted) === 0 || !scale.exceeds(used, guarantee)) break;
          if (scale.exceeds(guarantee, minus(used, task.size))) continue;
          [used, wanted] = [minus(used, task.size), minus(wanted, task.size)];
          yield evict([task], `${leaf.path} holds more than its share`);
        }
      }
    }
  },
});
