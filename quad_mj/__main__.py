import sys

from quad_mj.commands.main import main

sys.exit(main())
