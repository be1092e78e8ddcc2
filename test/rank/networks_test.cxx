// A network of minima and maxima that is right on all zeros and ones is right on any values.
#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <sstream>
#include <vector>

#include <gtest/gtest.h>

#include "rank/networks/compiled.h"
#include "rank/networks/ptx.h"
#include "rank/networks/wiring.h"

namespace {

using Network = std::unique_ptr<vox_network, void (*)(void *)>;

Network Make(const vox_network_shape &shape) { return {vox_median_network(&shape), free}; }

int WindowVolume(const vox_network_shape &shape) {
  return shape.window[0] * shape.window[1] * shape.window[2];
}

// The compiled shapes, and some that plans make.
std::vector<vox_network_shape> Shapes() {
  std::vector<vox_network_shape> shapes(std::begin(vox_cpu_networks), std::end(vox_cpu_networks));
  shapes.insert(shapes.end(), std::begin(vox_cuda_networks), std::end(vox_cuda_networks));
  shapes.push_back(vox_strip_network);
  shapes.insert(shapes.end(), {{{1, 1, 1}, {1, 1, 1}},
                               {{3, 1, 1}, {2, 1, 1}},
                               {{1, 21, 1}, {1, 8, 1}},
                               {{3, 5, 1}, {2, 2, 1}},
                               {{7, 1, 3}, {4, 1, 2}},
                               {{1, 1, 99}, {1, 1, 32}},
                               {{3, 3, 5}, {1, 2, 2}},
                               {{7, 7, 7}, {2, 4, 4}},
                               {{21, 19, 1}, {4, 8, 1}}});
  return shapes;
}

std::vector<int> InputsOfWindow(const vox_network_shape &shape, int output) {
  const int *tile = shape.tile, *window = shape.window;
  std::vector<int> inputs;
  for (int z = 0; z < window[2]; ++z)
    for (int y = 0; y < window[1]; ++y)
      for (int x = 0; x < window[0]; ++x)
        inputs.push_back(x + output % tile[0] +
                         vox_tile_reach(&shape, 0) *
                             (y + output / tile[0] % tile[1] +
                              vox_tile_reach(&shape, 1) * (z + output / tile[0] / tile[1])));
  return inputs;
}

// Runs a network on values of any kind. Operand i is value first_slot + i, so inputs lie in reverse.
template <typename Value>
class Machine {
public:
  explicit Machine(const vox_network &network)
      : network_(network), first_slot_(vox_tile_reach(&network.shape, 0) * vox_tile_reach(&network.shape, 1) *
                                       vox_tile_reach(&network.shape, 2)),
        values_(static_cast<size_t>(first_slot_ + network.slots)) {}

  int Inputs() const { return first_slot_; }
  Value &Input(int input) { return At(~input); }
  Value &Median(int output) { return At(network_.results[output]); }

  template <typename Lower, typename Higher>
  void Run(Lower lower, Higher higher) {
    for (const vox_exchange *step = network_.steps; step < network_.steps + network_.step_count; ++step) {
      At(step->low) = lower(At(step->a), At(step->b));
      At(step->high) = higher(At(step->a), At(step->b));
    }
  }

private:
  Value &At(int operand) { return values_[first_slot_ + operand]; }

  const vox_network &network_;
  int first_slot_;
  std::vector<Value> values_;
};

// One voxel's value in many cases at once.
using Cases = std::bitset<256>;

// Every pattern of zeros and ones on this many voxels: by the number of ones, in batches, a voxel per entry.
std::vector<std::vector<std::vector<Cases>>> PatternsByOnes(int voxels) {
  std::vector<std::vector<std::vector<Cases>>> patterns(voxels + 1);
  std::vector<size_t> counts(voxels + 1);
  for (unsigned bits = 0; bits < 1U << voxels; ++bits) {
    const int ones = __builtin_popcount(bits);
    const size_t place = counts[ones]++ % Cases().size();
    if (place == 0)
      patterns[ones].emplace_back(voxels);
    // A batch's unused places repeat its first pattern.
    for (int voxel = 0; voxel < voxels; ++voxel) {
      Cases &cases = patterns[ones].back()[voxel];
      const bool is_one = bits >> voxel & 1;
      if (place == 0 && is_one)
        cases.set();
      cases[place] = is_one;
    }
  }
  return patterns;
}

TEST(Networks, EveryMergeOfUpTo40And40IsProved) {
  for (int m = 1; m <= 40; ++m)
    for (int n = 1; n <= 40; ++n) {
      vox_wiring wiring{};
      for (int i = 0; i < m + n; ++i)
        vox_wire_input(&wiring, i);
      const vox_sorted merged = vox_wire_merge(&wiring, {0, m}, {m, n});
      // Bit j stands for the case that the second list starts with j zeros.
      const uint64_t cases = (uint64_t{2} << n) - 1;
      std::vector<uint64_t> wires(2 * static_cast<size_t>(wiring.pair_count));
      for (int zeros = 0; zeros <= m; ++zeros) {
        const auto value = [&](int wire) {
          return wire >= 0        ? wires[wire]
                 : ~wire >= m     ? (uint64_t{2} << (~wire - m)) - 1
                 : ~wire >= zeros ? cases
                                  : 0;
        };
        for (int pair = 0; pair < wiring.pair_count; ++pair) {
          wires[2 * pair] = value(wiring.pairs[pair][0]) & value(wiring.pairs[pair][1]);
          wires[2 * pair + 1] = value(wiring.pairs[pair][0]) | value(wiring.pairs[pair][1]);
        }
        for (int i = 0; i < m + n; ++i)
          ASSERT_EQ(value(wiring.lists[merged.first + i]),
                    i < zeros ? 0 : (uint64_t{2} << std::min(i - zeros, n)) - 1)
              << m << " with " << n;
      }
      vox_wiring_free(&wiring);
    }
}

TEST(Networks, EachMedianDependsOnExactlyItsWindow) {
  for (const vox_network_shape &shape : Shapes()) {
    const Network network = Make(shape);
    Machine<uint64_t> machine(*network);
    for (int first = 0; first < machine.Inputs(); first += 64) {
      for (int input = 0; input < machine.Inputs(); ++input)
        machine.Input(input) = input / 64 == first / 64 ? uint64_t{1} << input % 64 : 0;
      machine.Run(std::bit_or(), std::bit_or());
      for (int output = 0; output < vox_network_outputs(&shape); ++output) {
        uint64_t window = 0;
        for (const int input : InputsOfWindow(shape, output))
          window |= machine.Input(input);
        ASSERT_EQ(machine.Median(output), window) << WindowVolume(shape);
      }
    }
  }
}

// With the test above, this covers every input. A network is monotone, so only the cases in which the ones
// win or lose by a single voxel need trying.
TEST(Networks, WindowsOfUpTo27VoxelsAreProved) {
  for (const vox_network_shape &shape : Shapes()) {
    const int volume = WindowVolume(shape), varied = std::min(volume, 14);
    if (volume > 27)
      continue;
    const auto patterns = PatternsByOnes(varied);
    const Network network = Make(shape);
    Machine<Cases> machine(*network);
    int64_t wrong = 0;
    for (int output = 0; output < vox_network_outputs(&shape); ++output) {
      const std::vector<int> inputs = InputsOfWindow(shape, output);
      for (unsigned rest = 0; rest < 1U << (volume - varied); ++rest)
        for (const int median : {0, 1}) {
          const int ones = volume / 2 + median - __builtin_popcount(rest);
          if (ones < 0 || ones > varied)
            continue;
          for (int voxel = varied; voxel < volume; ++voxel)
            machine.Input(inputs[voxel]) = rest >> (voxel - varied) & 1 ? ~Cases() : Cases();
          for (const std::vector<Cases> &batch : patterns[ones]) {
            for (int voxel = 0; voxel < varied; ++voxel)
              machine.Input(inputs[voxel]) = batch[voxel];
            machine.Run(std::bit_and(), std::bit_or());
            wrong += median ? !machine.Median(output).all() : machine.Median(output).any();
          }
        }
    }
    EXPECT_EQ(wrong, 0) << volume;
  }
}

// Each shuffle tries one such case on each side, in every window. Slopes bring out the uneven ones.
TEST(Networks, LargerWindowsAreRightOnSeededValues) {
  std::mt19937 random(1);
  for (const vox_network_shape &shape : Shapes()) {
    const Network network = Make(shape);
    Machine<int> machine(*network);
    for (int turn = 0; turn < 100; ++turn) {
      std::array<int, 3> slope{};
      for (int &along : slope)
        along = turn % 2 * (static_cast<int>(random() % 2000) - 1000);
      for (int input = 0; input < machine.Inputs(); ++input) {
        std::array<int, 3> place{};
        vox_input_place(&shape, ~input, place.data());
        machine.Input(input) =
            std::inner_product(place.begin(), place.end(), slope.begin(), static_cast<int>(random() % 5000));
      }
      machine.Run([](int a, int b) { return std::min(a, b); }, [](int a, int b) { return std::max(a, b); });
      for (int output = 0; output < vox_network_outputs(&shape); ++output) {
        std::vector<int> window = InputsOfWindow(shape, output);
        for (int &voxel : window)
          voxel = machine.Input(voxel);
        const auto middle = window.begin() + WindowVolume(shape) / 2;
        std::nth_element(window.begin(), middle, window.end());
        ASSERT_EQ(machine.Median(output), *middle) << WindowVolume(shape);
      }
    }
  }
}

// Runs the few instructions that a network is written in. `memory` has the words at each address.
void RunPtx(std::string text, std::map<std::string, uint32_t> &memory) {
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter == ',' || letter == ';'; }, ' ');
  memory["one"] = 1, memory["minus_one"] = UINT32_MAX;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string name, to, a, b, c;
    std::istringstream(line) >> name >> to >> a >> b >> c;
    const auto pick = [&](uint32_t bits) {
      return name[1] == 'i' ? std::min(memory.at(a) & bits, memory.at(b) & bits)
                            : std::max(memory.at(a) & bits, memory.at(b) & bits);
    };
    if (name == "ld.shared.u32" || name == "st.shared.u32")
      memory[to] = memory.at(a);
    else if (name == "mad.lo.u32")
      memory[to] = memory.at(a) * memory.at(b) + memory.at(c);
    else if (name == "min.u16x2" || name == "max.u16x2")
      memory[to] = pick(0xFFFF) | pick(0xFFFF0000);
    else
      ASSERT_EQ(name, ".reg");
  }
}

TEST(Networks, TheirPtxFindsTheMediansOfBothHalves) {
  const vox_network_shape shape = {{5, 3, 3}, {2, 2, 2}};
  const Network network = Make(shape);
  std::vector<int> words(static_cast<size_t>(vox_network_inputs(&shape)));
  std::iota(words.begin(), words.end(), 7);
  const std::array blanks = {4, -12};
  const vox_ptx_filling filling = {network.get(), true, blanks.data(), words.data(), words.data()};
  const auto filled = [&](const char *frame) {
    return std::string(std::unique_ptr<char, void (*)(void *)>(vox_fill_ptx(frame, &filling), free).get());
  };
  EXPECT_EQ(filled("a VOX_BLANK_1, VOX_BLANK_0;"), "a -12, 4;");

  const auto at = [&](const std::string &base, int i) {
    return "[" + base + "+" + std::to_string(4 * words[i]) + "]";
  };
  std::mt19937 random(2);
  std::map<std::string, uint32_t> memory;
  for (int input = 0; input < vox_network_inputs(&shape); ++input)
    memory[at("keys", input)] = static_cast<uint32_t>(random());
  RunPtx(filled("VOX_NETWORK"), memory);
  for (int output = 0; output < vox_network_outputs(&shape); ++output)
    for (const uint32_t half : {0xFFFFU, 0xFFFF0000}) {
      std::vector<uint32_t> window;
      for (const int input : InputsOfWindow(shape, output))
        window.push_back(memory.at(at("keys", input)) & half);
      std::sort(window.begin(), window.end());
      EXPECT_EQ(memory.at(at("results", output)) & half, window[window.size() / 2]);
    }
}

} // namespace
