from collections.abc import Iterator

import heddle
from heddle import Scale, cluster, each_min, evict, minus, period, tasks_in, total, unsaved_work


class MyPolicy(heddle.Preemption):
    """Takes back borrowed room from the containers that would lose the least work."""

    mercy: int = period("5m", "How much work each earlier preemption of a task counts as.")

    def victim_key(self, task: heddle.Container) -> list[float]:
        """The smallest keys go first."""
        loss = unsaved_work(task, cluster.now()) + task.times_preempted * self.mercy
        return [loss]

    def plan(self, round: heddle.Round) -> Iterator[heddle.Eviction]:
        scale = Scale(cluster.get_overview())
        for partition, top in enumerate(round.queues[0].shares):
            leaves = [(queue, queue.shares[partition]) for queue in round.queues if queue.is_leaf]
            due = total(each_min(share.demand, minus(share.guarantee, share.used)) for _, share in leaves)
            # On a subtree, the policy above says how much must go to the queues outside it.
            owed = [debt.amount for debt in round.owed if debt.partition == partition]
            wanted = each_min(total([minus(due, minus(top.guarantee, top.used)), *owed]), round.cap)
            for leaf, share in leaves:
                kept = share.used
                if scale.share(wanted) > 0 and scale.exceeds(kept, share.guarantee):
                    for task in sorted(tasks_in(leaf, partition), key=self.victim_key):
                        if scale.share(wanted) == 0 or not scale.exceeds(kept, share.guarantee):
                            break
                        if not scale.exceeds(share.guarantee, minus(kept, task.size)):
                            kept, wanted = minus(kept, task.size), minus(wanted, task.size)
                            yield evict([task], f"{leaf.path} holds more than its share")
