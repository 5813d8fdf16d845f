socket_application = None
