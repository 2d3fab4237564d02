class Engine:
    def __init__(self, database: object, settings: object) -> None:
        pass

    def catch_up(self, progress: object) -> None:
        pass

    def precedents(self, incident: object) -> list:  # type: ignore[type-arg]
        return []

    def close(self) -> None:
        pass
