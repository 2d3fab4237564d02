class Engine:
    def __init__(self, database: object, settings: object) -> None:
        pass

    def catch_up(self, progress: object) -> None:
        pass

    def close(self) -> None:
        pass
