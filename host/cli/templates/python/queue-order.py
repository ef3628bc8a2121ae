from heddle import Key, QueueFacts, QueueOrder, setting


class MyPolicy(QueueOrder):
    """Serves first the queue that lacks the most of its guarantee, as a part of the cluster."""

    priority_step: float = setting(
        0.05, "The part of the cluster that one step of queue priority counts as.", minimum=0, maximum=1
    )

    def queue_key(self, queue: QueueFacts) -> Key:
        # The smallest key goes first, and False before True.
        lacks = queue.capacity - queue.used_of_partition
        claim = lacks + self.priority_step * queue.priority
        return [not queue.has_access, lacks <= 0, -claim]
