from heddle import Container, Protection, cluster, period, unsaved_work


class MyPolicy(Protection):
    """Spares containers that would lose too much work."""

    most_lost: int = period("30m", "The most running time that one kill may destroy.")

    def protects(self, container: Container) -> bool:
        return unsaved_work(container, cluster.now()) > self.most_lost
