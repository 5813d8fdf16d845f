from casework.console.settings.usage import UsagePage as BudgetPage

__all__ = ["BudgetPage"]
