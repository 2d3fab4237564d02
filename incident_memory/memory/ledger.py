from incident_memory.memory.subject import Subject


class Ledger(Subject):
    pass
