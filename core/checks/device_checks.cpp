#include "core/checks/device_checks.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/checks/checks.h"
#include "core/checks/training_checks.h"
#include "core/graph/functions.h"

namespace espalier::checks {
namespace {

/// `check` returns what is wrong, if anything.
void note(Outcome& outcome, const std::string& name, const std::function<std::string()>& check) {
    std::string fault;
    try {
        fault = check();
    } catch (const UnsupportedPrecision&) {
        throw;
    } catch (const Error& error) {
        fault = error.what();
    }
    ++outcome.cases;
    if (!fault.empty()) outcome.faults.push_back(fmt::format("{}: {}", name, fault));
}

void checkCases(const OpenBackend& open, Outcome& outcome) {
    for (const Case& tested : allCases())
        note(outcome, tested.name, [&] { return checkAgreement(tested, *open()); });
}

void checkRepeats(const OpenBackend& open, Outcome& outcome) {
    for (const Case& tested : allCases()) {
        note(outcome, tested.name, [&] {
            const CaseRun caseRun(tested);
            return caseRun.run(*open()) == caseRun.run(*open()) ? "" : "two runs differ";
        });
    }
}

void checkEdges(const OpenBackend& open, Outcome& outcome) {
    for (int index = 0; index < kFunctionCount; ++index) {
        const auto function = static_cast<Function>(index);
        note(outcome, std::string(definitionOf(function).name),
             [&] { return checkAtTheEdges(function, *open()); });
    }
}

void checkPrecision(Precision precision, const OpenBackend& open, Outcome& outcome) {
    for (const Case& tested : productCases())
        note(outcome, tested.name, [&] { return checkAgreement(tested, *open(), precision); });
}

void checkNetworks(Precision precision, const OpenBackend& open, Outcome& outcome) {
    for (const auto& [name, project] : smallProjects(precision)) {
        const Project& checked = project;
        note(outcome, name, [&] { return checkTraining(checked, open); });
    }
}

}  // namespace

std::string Outcome::text() const {
    if (!skipped.empty()) return fmt::format("skipped  {}: {}\n", check, skipped);
    std::string lines =
        fmt::format("{}   {} ({})\n", faults.empty() ? "passed" : "FAILED", check, counted(cases, "case"));
    for (const std::string& fault : faults) lines += fmt::format("           {}\n", fault);
    return lines;
}

Outcome DeviceCheck::run(const OpenBackend& open) const {
    Outcome outcome{name};
    try {
        work(open, outcome);
    } catch (const UnsupportedPrecision& error) {
        outcome.skipped = error.what();
    }
    return outcome;
}

std::vector<DeviceCheck> deviceChecks(bool allPrecisions) {
    std::vector<DeviceCheck> all{{"operations and layers against the reference", checkCases},
                                 {"the same bits twice", checkRepeats},
                                 {"functions at NaN, infinity and extremes", checkEdges}};
    for (const Precision precision : std::span(kPrecisions).first(allPrecisions ? kPrecisions.size() : 1)) {
        if (precision != Precision::F32)
            all.push_back({fmt::format("products in {}", nameOf(precision)),
                           std::bind_front(checkPrecision, precision)});
        all.push_back(
            {fmt::format("training in {}", nameOf(precision)), std::bind_front(checkNetworks, precision)});
    }
    return all;
}

bool checkDevice(const OpenBackend& open, const std::function<void(const Outcome&)>& report,
                 bool allPrecisions) {
    bool sound = true;
    for (const DeviceCheck& check : deviceChecks(allPrecisions)) {
        const Outcome outcome = check.run(open);
        report(outcome);
        sound = sound && outcome.faults.empty();
    }
    return sound;
}

}  // namespace espalier::checks
