"""What the server runs. It holds nothing that an old Python cannot parse, so that the version check is reached."""

import sys

if __name__ == "__main__":
    version = tuple(sys.version_info[:2])
    if version < (3, 10):
        sys.exit("{} is Python {}.{}, which is too old".format(sys.executable, *version))

    sys.dont_write_bytecode = True

    from everthread._worker.serve import main

    main()
