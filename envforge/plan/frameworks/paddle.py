"""PaddlePaddle."""

from collections.abc import Mapping

from envforge.plan.model import FrameworkPlan, Request, Requests


class Paddle:
    name = "paddle"
    distribution = "paddlepaddle"
    aliases = ("paddlepaddle", "paddlepaddle-gpu")

    def requests(self, plan: FrameworkPlan) -> Requests:
        return Requests(pip=(Request(self.distribution, f"{self.distribution}=={plan.version}"),))

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {"PADDLE_EXTENSION_DIR": f"{build_dir}/paddle_extensions"}
