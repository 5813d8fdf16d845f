"""The only code that changes a case.

Locks are taken in this order: agent, cases by id, runs. A statement that waited for a lock still reads its old
snapshot, so each action locks in one statement and decides in the next.
"""
