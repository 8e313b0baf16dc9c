//! Races. Writes clash in many places, since clwhy may miss a pair whose values share a hash.

use crate::case::Space;
use crate::grammar::Generator;
use crate::grammar::known::Known;
use crate::grammar::memory::{Memory, Sharing};
use crate::grammar::types::Type;
use crate::grammar::variant::{FAULT, either};

impl Generator {
    pub(super) fn plant_race_in_group(&mut self) {
        let space = self.pick([Space::Local, Space::Global]);
        let ty = Type::storable(&mut self.rng);
        let tile = self.tile(space, ty);
        if self.chance(35) {
            return self.write_lid(&tile, &either("lid", "(lid / 2)"));
        }
        self.write_lid(&tile, "lid");
        let [right, wrong] = match space {
            Space::Local => ["LOCAL", "GLOBAL"],
            _ => ["GLOBAL", "LOCAL"],
        }
        .map(|fence| format!("barrier(CLK_{fence}_MEM_FENCE);"));
        let instead = self.pick(["", "", wrong.as_str()]);
        self.line(either(right, instead));
        self.read_racing(&tile, &format!("((lid + 1) % {})", tile.length));
        self.barrier(space, false);
    }

    pub(super) fn plant_race_between_groups(&mut self) {
        let (ty, items) = (Type::storable(&mut self.rng), self.grid.items());
        let size = self.grid.group_size();
        let all = self.plain_memory(Space::Global, ty, items as i64, Sharing::Private);
        if self.chance(50) {
            let group = either("group", "(group & ~1)");
            let place = self.place(&all, &format!("({group} * {size} + lid)"));
            return self.line(format!("{place} = ({ty})((group + lid) & 63);{FAULT}"));
        }
        self.write_lid(&all, &format!("(group * {size} + lid)"));
        self.barrier(Space::Global, false);
        let last = format!("(group * {size} + {} - lid)", size - 1);
        self.read_racing(&all, &format!("(({last} + {}) % {items})", either(0, size)));
        self.barrier(Space::Global, false);
    }

    pub(super) fn plant_race_with_atomic(&mut self) {
        let counters = self.plain_memory(Space::Global, Type::UINT, 2, Sharing::Private);
        let address = self.address(&counters, "0");
        let call = self.atomic_call(&address, Type::UINT);
        self.line(format!("{call}{FAULT}"));
        let flag = self.culprit(&Known::constant(1));
        let place = self.place(&counters, "0");
        let access = self.pick([format!("{place} = 12345;"), format!("sum += {place};")]);
        self.line(format!("if {flag} {access}{FAULT}"));
    }

    fn write_lid(&mut self, memory: &Memory, index: &str) {
        let (place, ty) = (self.place(memory, index), memory.ty);
        self.line(format!("{place} = ({ty})((lid + group) & 63);{FAULT}"));
    }

    fn read_racing(&mut self, memory: &Memory, index: &str) {
        let place = self.place(memory, index);
        self.line(format!("sum += {};{FAULT}", memory.ty.checksum(&place)));
    }
}
