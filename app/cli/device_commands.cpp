// devices.
#include "app/cli/output.h"
#include "core/checks/device_checks.h"

namespace espalier::cli {
namespace {

int runChecks(const DevicesArguments& arguments) {
    // With no fallback: a GPU that cannot start has failed its check.
    const Device device = arguments.device.resolved();
    const std::string description = device.description();
    printAside(fmt::format("Checking: {}\n", description));
    Json outcomes = Json::array();
    const auto report = [&](const checks::Outcome& outcome) {
        printAside(outcome.text());
        outcomes.push_back({{"name", outcome.check},
                            {"cases", outcome.cases},
                            {"faults", outcome.faults},
                            {"skipped", !outcome.skipped.empty()}});
    };
    const bool sound =
        checks::checkDevice([&] { return device.open(); }, report, device.type != DeviceType::Cpu);
    printResult(arguments, {{"device", device.name()}, {"passed", sound}, {"checks", outcomes}},
                fmt::format("{}: {}.\n", description, sound ? "all checks passed" : "some checks failed"));
    return sound ? 0 : 1;
}

}  // namespace

int devices(const DevicesArguments& arguments) {
    if (arguments.check) return runChecks(arguments);
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows;
    for (const char* name : {"cpu", "cuda", "reference"}) {
        std::string description;
        bool available = true;
        try {
            description = Device{deviceTypeNamed(name), arguments.device.threads}.description();
        } catch (const DeviceError& error) {
            description = error.what();
            available = false;
        }
        list.push_back({{"name", name}, {"available", available}, {"description", description}});
        rows.push_back({name, available ? description : "Not available: " + description});
    }
    printResult(arguments, {{"devices", list}}, aligned(rows));
    return 0;
}

}  // namespace espalier::cli
