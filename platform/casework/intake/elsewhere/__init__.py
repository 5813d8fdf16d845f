"""The files of other products: Duvo's export of cases, and UiPath's bulk upload."""
