from incident_memory.memory.subject import Subject


class Review(Subject):
    pass
