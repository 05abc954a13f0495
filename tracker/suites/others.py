"""The languages whose tool finds all of a project's tests by itself."""

import posixpath
import re
from collections.abc import Iterator

from tracker.suites.files import Files, is_aside, is_inside, outermost, table
from tracker.suites.part import Part, as_argument

_CMAKE = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"


def rust(files: Files) -> Iterator[Part]:
    """Beside a package of its own, a workspace's members are tested only on request."""
    workspaces: list[str] = []
    for at, folder in enumerate(files.folders_with("Cargo.toml")):
        is_workspace = "workspace" in files.toml(folder, "Cargo.toml")
        if not is_workspace and any(is_inside(folder, it) for it in workspaces):
            continue
        workspaces += [folder] if is_workspace else []
        sources = files.matching(r"\.rs$", folder)[:50]
        if not at or any("#[test]" in files.text(it) for it in sources):
            gate = "cargo test --workspace" if is_workspace else "cargo test"
            yield Part("rust", folder, "Cargo.toml", gate)


def go(files: Files) -> Iterator[Part]:
    """`./...` stops at each inner module."""
    folders = files.folders_with("go.mod")
    for folder in folders:
        if folder == folders[0] or files.matching(r"_test\.go$", folder):
            yield Part("go", folder, "go.mod", "go test ./...")


def java(files: Files) -> Iterator[Part]:
    builds = ("pom.xml", "gradlew", "build.gradle", "build.gradle.kts")
    for folder in outermost(files.folders_with(*builds)):
        source = files.has(folder, *builds) or ""
        if source == "pom.xml":
            program = "./mvnw" if files.has(folder, "mvnw") else "mvn"
            yield Part("java", folder, source, f"{program} --batch-mode test")
        elif not folder or files.matching(r"/src/test/", folder):
            program = "./gradlew" if source == "gradlew" else "gradle"
            yield Part("java", folder, source, f"{program} --no-daemon test")


def ruby(files: Files) -> Iterator[Part]:
    for folder in files.folders_with("Gemfile"):
        if files.has(folder, ".rspec", "spec/spec_helper.rb"):
            yield Part("ruby", folder, "Gemfile", "bundle exec rspec", "bundle install")
        elif files.matching(r"\.rb$", posixpath.join(folder, "test")):
            yield Part("ruby", folder, "Gemfile", "bundle exec rake test", "bundle install")


def elixir(files: Files) -> Iterator[Part]:
    for folder in outermost(files.folders_with("mix.exs")):
        yield Part("elixir", folder, "mix.exs", "mix test", "mix deps.get")


def php(files: Files) -> Iterator[Part]:
    for folder in files.folders_with("composer.json"):
        package = files.json(folder, "composer.json")
        part = Part("php", folder, "composer.json", "", "composer install --no-interaction")
        if "test" in table(package, "scripts"):
            yield part._replace(gate="composer run-script --timeout=0 test")
        elif "pestphp/pest" in table(package, "require-dev"):
            yield part._replace(gate="vendor/bin/pest")
        elif files.has(folder, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
            yield part._replace(gate="vendor/bin/phpunit")


def dotnet(files: Files) -> Iterator[Part]:
    """A solution stands for the test projects that it names."""
    projects = [
        it for it in files.matching(r"\.(cs|fs|vb)proj$") if not is_aside(posixpath.dirname(it))
    ]
    is_test = re.compile(r"(?i)Test\.Sdk|IsTestProject|xunit|nunit|mstest|tests?\.\w+proj$").search
    left = [path for path in projects if is_test(path) or is_test(files.text(path))]

    def named_in(solution: str) -> list[str]:
        return [it for it in left if posixpath.basename(it) in files.text(solution)]

    for path in sorted(files.matching(r"\.slnx?$"), key=lambda it: -len(named_in(it))):
        if named := named_in(path):
            left = [it for it in left if it not in named]
            yield Part("dotnet", "", path, f"dotnet test {as_argument(path)}")
    yield from (Part("dotnet", "", path, f"dotnet test {as_argument(path)}") for path in left)


def cmake(files: Files) -> Iterator[Part]:
    for folder in outermost(files.folders_with("CMakeLists.txt")):
        lists = files.matching(r"(^|/)CMakeLists\.txt$", folder)
        text = "\n".join(map(files.text, lists[:50]))
        if re.search(r"(?i)enable_testing|include\s*\(\s*CTest|add_test\b", text):
            # Many projects build their tests only on request.
            options = re.findall(
                r"(?i)\boption\s*\(\s*(\w*(?:BUILD|ENABLE|WITH)_TEST(?:S|ING))\b",
                files.text(folder, "CMakeLists.txt"),
            )
            flags = "".join(f" -D{name}=ON" for name in dict.fromkeys(options))
            yield Part("cmake", folder, "CMakeLists.txt", _CMAKE.replace(" &&", f"{flags} &&", 1))
