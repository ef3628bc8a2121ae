from heddle import AppFacts, AppOrder, Key, setting


class MyPolicy(AppOrder):
    """Serves apps by priority, then the smallest first."""

    pending_weight: float = setting(
        1.0, "How much the memory that an app waits for counts toward its size.", minimum=0, maximum=1
    )

    def app_key(self, app: AppFacts) -> Key:
        # The smallest key goes first.
        size = app.used_memory + self.pending_weight * app.pending_memory
        return [-app.priority, size]
