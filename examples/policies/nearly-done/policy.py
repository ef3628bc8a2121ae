from heddle import Container, Protection, cluster, period, setting


class NearlyDone(Protection):
    """Spares a task that is about to finish, judging by how long its siblings ran."""

    margin: int = period("2m", "How close to the expected end a task must be.")
    sample: int = setting(2, "How many siblings must have finished.", minimum=1)

    def protects(self, container: Container) -> bool:
        if container.request is None:
            return False
        siblings = cluster.finished_tasks(container.app, container.request)
        # A task that is long overdue may never end, so it loses the protection again.
        return siblings.count >= self.sample and abs(container.started + siblings.mean - cluster.now()) <= self.margin
